// npm run package [-- --repository URL]
import { parseArgs } from "node:util";
import { installAndBuild, main } from "./project.mjs";
import { packageExtension } from "./vsix.mjs";

await main(async () => {
  const { repository } = parseArgs({ options: { repository: { type: "string" } } }).values;
  if (repository !== undefined && !repository.startsWith("https://")) {
    throw new Error(`--repository takes the https:// address of the project's public repository, not "${repository}".`);
  }
  installAndBuild();
  await packageExtension(repository);
});
