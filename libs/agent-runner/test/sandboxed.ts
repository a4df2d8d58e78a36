import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { Job, JOB_RESULTS } from '@quarterdeck/coordinator-protocol';
import { scriptedAgentCommand } from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';
import { ask, coordinatorIn, start, turn } from './real-coordinator.js';
import { folderWith, repositoryWith, runnerOn } from './support.js';

/** A server on loopback that notes what it is asked, also as a proxy. */
export async function loopbackServer() {
  const requests: string[] = [];
  const server = http
    .createServer((request, response) => response.end(`got ${requests.push(request.url!) && request.url}`))
    .on('connect', (request, socket) => {
      requests.push(`CONNECT ${request.url}`);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      server.emit('connection', socket);
    });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}`, requests };
}

/** A shell line that prints `NAME=yes` if the command succeeds, and else `NAME=no`. */
export const tries = (attempts: Record<string, string>): string =>
  Object.entries(attempts)
    .map(
      ([name, command]) => `if (${command}) >/dev/null 2>&1; then echo ${name}=yes; else echo ${name}=no; fi`,
    )
    .join('; ');

/** The names of the attempts that succeeded. It throws unless all were made. */
export function succeeded(output: string | null | undefined, attempts: Record<string, string>): string[] {
  const names = Object.keys(attempts);
  const missing = names.find((name) => !new RegExp(`^${name}=(yes|no)$`, 'm').test(output ?? ''));
  if (missing) throw new Error(`"${missing}" was not tried: ${output}`);
  return names.filter((name) => new RegExp(`^${name}=yes$`, 'm').test(output!));
}

/** A real repository, coordinator and runner with the scripted agent. `boxed` has a sandbox, and `free` has none. */
export async function openSandboxedProject({
  sandbox = true as unknown,
  env = {},
  files = {},
  runnerOptions = {},
} = {}) {
  const project = repositoryWith({ 'a.txt': 'a\n', '.gitignore': '.env\n*.log\n', ...files });
  fs.writeFileSync(path.join(project, '.env'), 'KEY=of-the-project\n');
  const userHome = folderWith({
    '.ssh/key': 'private',
    'ours.env': '',
    '.gitconfig': '[user]\nname = Ann\nemail = ann@example.test\n',
  });
  const home = path.join(userHome, 'quarterdeck');
  const write = (file: string, content: unknown) => {
    fs.mkdirSync(path.dirname(path.join(home, file)), { recursive: true });
    fs.writeFileSync(path.join(home, file), typeof content === 'string' ? content : JSON.stringify(content));
  };
  const define = (name: string, fields = {}) =>
    write(`agents/${name}/agent.json`, { name, description: '', ...fields });
  define('boxed', { sandbox });
  define('free');
  const coordinator = await coordinatorIn(home);
  const newRunner = (more = {}, options = {}) =>
    runnerOn(coordinator.url, options, {
      HOME: userHome,
      QUARTERDECK_HOME: home,
      QUARTERDECK_DOTENV: path.join(userHome, 'ours.env'),
      AGENT_COMMAND: scriptedAgentCommand().join(' '),
      ...env,
      ...more,
    });
  const runner = await newRunner({}, runnerOptions);
  const usual = { agent_name: 'boxed', project_dir: project, worktree: true };
  const job = async (request, by = coordinator) => {
    const { result, error } = Job.parse((await ask(by, '/jobs?wait=40', request)).job);
    if (error) throw new Error(`${error.message} ${error.hint}`);
    return JOB_RESULTS[request.kind].parse(result);
  };
  return {
    project,
    userHome,
    home,
    coordinator,
    runner,
    newRunner,
    write,
    define,
    job,
    /** The agent runs this shell line, and answers with what it printed. */
    work: (line: string, fields = {}) => turn(coordinator, `run ${line}`, { ...usual, ...fields }),
    begin: (prompt: string, fields = {}) => start(coordinator, prompt, { ...usual, ...fields }),
    resume: ({ session_id }, line: string, fields = {}) =>
      turn(coordinator, `run ${line}`, { session_id, ...fields }),
    merge: async ({ session_id }, fields = {}) =>
      (await job({ kind: 'merge', session_ids: [session_id], ...fields })).results[0],
    sessionOf: async ({ session_id }) => (await ask(coordinator, `/sessions/${session_id}`)).session,
  };
}
