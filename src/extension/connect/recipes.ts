// How each of the other agents is told to use Bash MCP. `npm run clients` follows these steps with the real programs.
import { shellQuote } from "./launcher";

/** A command to run in a terminal, or text to add to a file. */
type RecipeStep = { title: string; note?: string } & ({ command: string } | { file: string; text: string });

export interface AgentRecipe {
  name: string;
  /** The first adds the server, unless the agent has it already. */
  steps: RecipeStep[];
  /** What to do after the steps. */
  closing: string;
}

/** The editor that the extension runs in, where that has an agent of its own in place of VS Code's Chat. */
interface OtherEditor {
  name: string;
  /** Whether it is Cursor, and has taken the server through its API. */
  hasServer: boolean;
}

const NAME = "bash-mcp";
const ADD = "Add the server";
const SHELL_OFF = "Turn off its own shell";
const WHY_SHELL_OFF = "Bash MCP's rules, sandbox and Undo do not cover commands that the agent runs in its own shell.";
const ONLY_PANEL_ASKS = "Then only Bash MCP asks about a command, and the agent does not ask a second time.";
const SHOWS_TOOLS = "shows the model Bash MCP's tools from the start, so that it need not search for them.";
/** Codex passes on little more than HOME and PATH. These matter while no window is open to supply the rest. */
const CODEX_VARIABLES = "SSH_AUTH_SOCK JAVA_HOME HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy";
const json = (value: unknown): string => JSON.stringify(value, null, 2);

/** `folder` is for the agents that do not start a server in the project's folder. The `editor`'s own agent comes first. */
export function agentRecipes(launcher: string, folder: string, editor?: OtherEditor): AgentRecipe[] {
  const startThere = (name: string): string => `Start ${name} anew, in a folder that is open in this editor.`;
  // The launcher is an argument because its path may hold spaces, which some apps do not take in a command.
  const appEntry = { command: "/bin/sh", args: [launcher, "--cwd", folder] };
  const claudeCodeEntry = { command: launcher, alwaysLoad: true };
  const denial = { permission: "deny", agent_message: "Run commands with the bash tool of bash-mcp." };
  const appConfiguration = json({ mcpServers: { [NAME]: appEntry } });
  const cursorShellOff: RecipeStep = {
    title: SHELL_OFF,
    note: `${WHY_SHELL_OFF} This hook refuses each of them.`,
    file: `${folder}/.cursor/hooks.json`,
    text: json({
      version: 1,
      hooks: {
        beforeShellExecution: [{ command: `echo ${shellQuote(JSON.stringify(denial))}`, failClosed: true }],
      },
    }),
  };
  const recipes: AgentRecipe[] = [
    {
      name: "Claude Code",
      steps: [
        {
          title: ADD,
          note: `alwaysLoad ${SHOWS_TOOLS}`,
          command: `claude mcp add-json --scope user ${NAME} ${shellQuote(JSON.stringify(claudeCodeEntry))}`,
        },
        {
          title: SHELL_OFF,
          note: `${WHY_SHELL_OFF} The "allow" entry trusts Bash MCP's tools. ${ONLY_PANEL_ASKS}`,
          file: "~/.claude/settings.json",
          text: json({ permissions: { deny: ["Bash", "Monitor"], allow: [`mcp__${NAME}`] } }),
        },
      ],
      closing: startThere("Claude Code"),
    },
    {
      name: "Codex",
      steps: [
        {
          title: ADD,
          note: `required makes Codex wait for the server before its first turn, and stop if it cannot start. env_vars passes on what git and builds need. omit_tools_from ${SHOWS_TOOLS} The last line trusts them. ${ONLY_PANEL_ASKS}`,
          file: "~/.codex/config.toml",
          text: [
            `[mcp_servers.${NAME}]`,
            `command = ${json(launcher)}`,
            "required = true",
            `env_vars = ${JSON.stringify(CODEX_VARIABLES.split(" "))}`,
            'omit_tools_from = ["deferred", "code_mode"]',
            'default_tools_approval_mode = "approve"',
          ].join("\n"),
        },
        { title: SHELL_OFF, note: WHY_SHELL_OFF, command: "codex features disable shell_tool" },
      ],
      closing: startThere("Codex"),
    },
    {
      name: "Gemini CLI",
      steps: [
        {
          title: ADD,
          note: `--trust trusts Bash MCP's tools. ${ONLY_PANEL_ASKS}`,
          command: `gemini mcp add --scope user --trust ${NAME} ${shellQuote(launcher)}`,
        },
        {
          title: SHELL_OFF,
          note: WHY_SHELL_OFF,
          file: `~/.gemini/policies/${NAME}.toml`,
          text: '[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 999',
        },
      ],
      closing: `${startThere("Gemini CLI")} It starts servers only in a folder that you have told it to trust.`,
    },
    editor?.hasServer
      ? {
          name: "Cursor",
          steps: [cursorShellOff],
          closing: `Restart Cursor. Its MCP settings list a server whose name holds ${NAME}: see that it is on.`,
        }
      : {
          name: "Cursor",
          steps: [{ title: ADD, file: `${folder}/.cursor/mcp.json`, text: appConfiguration }, cursorShellOff],
          closing: `Restart Cursor, and turn ${NAME} on in its MCP settings. The entry holds your own paths: do not commit it.`,
        },
    {
      name: "Claude Desktop",
      steps: [
        {
          title: ADD,
          note: "Settings > Developer > Edit Config opens the file. --cwd is the project that it works in.",
          file: "claude_desktop_config.json",
          text: appConfiguration,
        },
      ],
      closing:
        "Quit Claude Desktop and start it again. Its chat has no shell of its own on this machine to turn off. " +
        "For Claude Code inside the app, follow the steps for Claude Code.",
    },
  ];
  if (!editor) return recipes;

  const name = editor.hasServer ? "Cursor" : editor.name;
  const own = recipes.find((recipe) => recipe.name === name) ?? {
    name,
    steps: [
      {
        title: ADD,
        note: `You can open that file from ${name}'s MCP settings. Its name may differ. The entry names this project, so put it in the project's own file if there is one.`,
        file: "mcp.json",
        text: appConfiguration,
      },
    ],
    closing: `Restart ${name}. Then turn off its agent's own shell, in its settings for tools or the terminal. ${WHY_SHELL_OFF}`,
  };
  return [own, ...recipes.filter((recipe) => recipe !== own)];
}

/** The recipe as a page of Markdown. */
export function describeRecipe({ name, steps, closing }: AgentRecipe): string {
  const sections = steps.map((step, index) => {
    const [action, code] =
      "command" in step
        ? ["Run this in a terminal:", step.command]
        : [`Add this to \`${step.file}\`, and keep what the file already holds:`, step.text];
    return [`## ${index + 1}. ${step.title}`, action, `\`\`\`\n${code}\n\`\`\``, step.note ?? []].flat().join("\n\n");
  });
  const intro = `After these steps, ${name} uses this window's rules, panel, history, sandbox and Undo.`;
  return `${[`# Connect ${name}`, intro, ...sections, `## ${steps.length + 1}. Start it`, closing].join("\n\n")}\n`;
}
