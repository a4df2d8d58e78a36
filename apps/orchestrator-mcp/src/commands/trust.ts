import { setTrust, trustedRepositories } from '@quarterdeck/agent-runner';
import { AppError, expandPath, withControlsVisible } from '@quarterdeck/base';
import type { CommandContext } from '@quarterdeck/mcp-core';
import { usesLocalCoordinator } from '../settings.js';
import { printWrapped } from './wrapped.js';

export interface TrustFlags {
  remove?: boolean;
  json?: boolean;
}

/** It is no tool, so that a model cannot decide whose commands run. */
export async function trust(
  folder: string | undefined,
  { remove = false, json }: TrustFlags,
  { open, terminal }: CommandContext,
): Promise<void> {
  const { settings } = open();
  // The file may name another home folder.
  if (settings.problem) throw settings.problem;
  const print = (data: object, lines: string[]): void => {
    const scope = usesLocalCoordinator(settings)
      ? []
      : [
          `This counts for the runners of the home folder ${settings.home}. For another runner, run it there.`,
        ];
    if (json) terminal.stdout.write(`${JSON.stringify(data, null, 2)}\n`);
    else printWrapped(terminal, withControlsVisible([...lines, ...scope].join('\n')));
  };

  if (folder === undefined && !remove) {
    const repositories = trustedRepositories(settings.home);
    const heading =
      repositories.length > 0
        ? 'The .quarterdeck.json of these repositories may run commands:'
        : "No repository is trusted. `orchestrator-mcp trust FOLDER` lets one's .quarterdeck.json run commands.";
    return print({ repositories }, [heading, ...repositories]);
  }
  // An unset variable in a script must not stand for the current folder.
  if (!folder)
    throw new AppError('invalid_input', 'No folder was named.', {
      hint: "Name the repository's folder, such as `.`.",
    });

  const { repository, wasTrusted } = await setTrust(settings, expandPath(folder, settings.env), !remove);
  const message = remove
    ? `${repository} ${wasTrusted ? 'is no longer' : 'was not'} trusted. Its .quarterdeck.json runs nothing.`
    : `${repository} is ${wasTrusted ? 'already' : 'now'} trusted. Its .quarterdeck.json may run commands as you, to set up and check worktrees. --remove takes that back.`;
  print({ repository, trusted: !remove, was_trusted: wasTrusted }, [message]);
}
