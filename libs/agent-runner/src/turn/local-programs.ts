import fs from 'node:fs';
import path from 'node:path';
import { AppError, findProgram } from '@quarterdeck/base';
import type { Blueprint } from '@quarterdeck/coordinator-protocol';
import type { McpServer } from '../executor.js';

interface Place {
  /** The runner's PATH and HOME. */
  searchPath: string | undefined;
  home: string | undefined;
  project: string;
  /** The project, or its worktree. */
  cwd: string;
}

/** ACP asks for absolute commands. An agent would otherwise search for itself, perhaps in the project. */
export function withAbsoluteCommands(servers: McpServer[], place: Place): McpServer[] {
  return servers.map((server) =>
    'command' in server ? { ...server, command: absolute(server, place) } : server,
  );
}

function absolute({ name, command }: { name: string; command: string }, place: Place): string {
  if (command.includes('/')) return path.isAbsolute(command) ? command : path.resolve(place.cwd, command);
  const { searchPath = '/usr/bin:/bin', home } = place;
  // A "project" that holds the home folder holds the user's own programs too.
  const projects = [place.project, place.cwd].filter((folder) => !home || !isInside(folder, home));
  const folders = searchPath.split(path.delimiter);
  const trusted = folders.filter((folder) => !projects.some((project) => isInside(project, folder)));
  const found = findProgram(command, trusted.join(path.delimiter));
  if (found) return found;
  const fault = findProgram(command, searchPath)
    ? "is on the runner's PATH only inside the project folder, which may not supply it"
    : "is not on the runner's PATH";
  throw new AppError('not_configured', `The command ${command} of the MCP server "${name}" ${fault}.`, {
    hint: 'Install it, or give its full path in the blueprint.',
  });
}

/** By its name, or by where links lead. */
function isInside(folder: string, other: string): boolean {
  const real = (file: string): string => (fs.existsSync(file) ? fs.realpathSync(file) : file);
  return [path.resolve(other), real(other)].some((inner) =>
    [folder, real(folder)].some((outer) => path.relative(outer, inner).split(path.sep)[0] !== '..'),
  );
}

/** Scripts lie on the coordinator's machine, and are not downloaded. */
export function missingScripts(blueprint: Blueprint | undefined): string[] {
  return (blueprint?.capability_scripts ?? [])
    .filter((file) => !fs.existsSync(file))
    .map(
      (file) =>
        `The agent was told of the script ${file}, which this runner lacks. Put it at that path, or demand a runner that has it.`,
    );
}
