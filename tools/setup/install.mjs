// Installs the packages without compiling any, which is all that the linters need.
import { script, workspace } from './commands.mjs';
import { installPackages } from './packages.mjs';

await script(() => installPackages(workspace));
