// The `setup` commands that suit what is in a folder.
import { existsSync } from "node:fs";
import { join } from "node:path";

const OFFERS = [
  { found: ".venv", setup: "source .venv/bin/activate" },
  { found: ".nvmrc", setup: 'source "${NVM_DIR:-$HOME/.nvm}/nvm.sh" && nvm use' },
  { found: ".envrc", setup: 'eval "$(direnv export bash)"' },
];

export function offersFor({ cwd, setup }: { cwd: string; setup: string }): typeof OFFERS {
  return OFFERS.filter((offer) => !setup.includes(offer.setup) && existsSync(join(cwd, offer.found)));
}
