import type { Check } from '@quarterdeck/base';
import { paintFor, screenOf } from '@quarterdeck/terminal';
import { formatChecks } from '@quarterdeck/terminal/commands';
import type { Context } from '../context.js';
import { ASSISTANT, type ServerName } from '../servers.js';
import { serverEnvironment } from '../settings.js';
import { checkHome, checkNode, checkOnePassword, checkSettings } from './machine.js';
import { checkAssistant, checkServer } from './server.js';
import { checkOAuth, checkTracing } from './team.js';

export interface DoctorFlags {
  dotenv?: string;
  json?: boolean;
}

/** Prints each part's checks, and gives 1 if any is an error. */
export async function doctor(
  servers: readonly ServerName[],
  flags: DoctorFlags & { mustBeSetUp: boolean },
  context: Context,
): Promise<number> {
  const { stdout, env } = context.terminal;
  const settings = context.openSettings({ dotenv: flags.dotenv });
  const parts: [string, Check[]][] = [
    [
      'quarterdeck',
      [
        checkNode(process.versions.node),
        checkSettings(settings),
        checkHome(settings),
        await checkOnePassword(settings),
        ...(await checkOAuth(settings)),
        ...checkTracing(settings),
      ],
    ],
  ];
  // Every server would only repeat that the file cannot be read.
  if (!settings.problem) {
    const serverEnv = serverEnvironment(settings);
    const checked = await Promise.all(
      servers.map((name) => checkServer(name, settings, serverEnv, flags.mustBeSetUp, context)),
    );
    parts.push(...servers.map((name, index): [string, Check[]] => [name, checked[index]!]));
    if (!flags.mustBeSetUp) parts.push([ASSISTANT, await checkAssistant(serverEnv, context)]);
  }

  const all = parts.flatMap(([part, checks]) => checks.map((check) => ({ part, ...check })));
  const paint = paintFor(stdout, env);
  const text = flags.json
    ? JSON.stringify({ checks: all }, null, 2)
    : parts
        .map(
          ([part, checks]) =>
            `${paint('bold', part)}\n${formatChecks(checks, paint, screenOf(stdout, env)?.width)}`,
        )
        .join('\n\n');
  stdout.write(`${text}\n`);
  return all.some(({ status }) => status === 'error') ? 1 : 0;
}
