import { AppError } from '@quarterdeck/base';

/** The bins that this command works on. All else about a server comes from its manifest. */
export const SERVERS = ['coder-fleet-mcp', 'supervisord-mcp', 'orchestrator-mcp', 'todo-mcp'] as const;
export type ServerName = (typeof SERVERS)[number];

export const ASSISTANT = 'quarterdeck-assistant';
export const APPS = [...SERVERS, ASSISTANT] as const;
export type AppName = (typeof APPS)[number];

/** Takes a name with or without `-mcp` or `quarterdeck-`. */
export function resolveName<Name extends AppName>(name: string, among: readonly Name[]): Name {
  const found = among.find((known) => [name, `${name}-mcp`, `quarterdeck-${name}`].includes(known));
  if (found) return found;
  throw new AppError('invalid_input', `No server is named "${name}".`, {
    hint: `Choose from: ${among.join(', ')}.`,
  });
}

/** Those that are named, or all. */
export function chosenServers(names: string[]): readonly ServerName[] {
  return names.length > 0 ? [...new Set(names.map((name) => resolveName(name, SERVERS)))] : SERVERS;
}
