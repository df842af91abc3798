// Keeps update checks and telemetry from costing the user a question. It is a convenience, so the tables need not be complete.

const TURNED_OFF = {
  DO_NOT_TRACK: "1",
  NO_UPDATE_NOTIFIER: "1",
  npm_config_update_notifier: "false",
  YARN_ENABLE_TELEMETRY: "0",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  // Prisma and Terraform.
  CHECKPOINT_DISABLE: "1",
  SCARF_ANALYTICS: "false",
  NEXT_TELEMETRY_DISABLED: "1",
  NUXT_TELEMETRY_DISABLED: "1",
  ASTRO_TELEMETRY_DISABLED: "1",
  GATSBY_TELEMETRY_DISABLED: "1",
  STORYBOOK_DISABLE_TELEMETRY: "1",
  NG_CLI_ANALYTICS: "false",
  WRANGLER_SEND_METRICS: "false",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
};

/** The variables that turn them off, less those that the user has set. */
export function telemetryVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(Object.entries(TURNED_OFF).filter(([name]) => env[name] === undefined));
}

/** The names of its processes, cut to 15 characters as Linux does. */
const CHROMIUM = /^(chrom(e|ium)|headless_shell)/;
/** Chromium has no variable for these, and calls them whatever page it shows. */
const CHROMIUMS_HOSTS =
  /^((accounts|www|dl|mtalk|clients\d*|.+\.clients)\.google\.com|(update|clientservices|safebrowsing\w*|.+-pa|content-autofill)\.googleapis\.com|(www|ssl)\.gstatic\.com|.+\.gvt[12]\.com)$/;

export const isChromium = (program: string): boolean => CHROMIUM.test(program);
export const isChromiumsHost = (host: string): boolean => CHROMIUMS_HOSTS.test(host);
