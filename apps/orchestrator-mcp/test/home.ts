import fs from 'node:fs';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { connect, openServer } from '@quarterdeck/contract-suite';
import { runCli } from '@quarterdeck/mcp-core';
import { cleanEnvironment, scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished } from 'vitest';
// Loaded with the file, since on a busy machine that takes longer than a test waits for `serve`.
import '../src/commands/local-run.js';
import { filesIn, readPidFile } from '../src/local/files.js';
import { connectIfRunning } from '../src/local/process.js';
import { server } from '../src/server.js';

/** A home folder with the scripted agent configured. Whatever runs on it ends with the test. */
export function newHome(settings = {}) {
  const env = cleanEnvironment({ AGENT_COMMAND: scriptedAgentCommand().join(' '), ...settings });
  const folder = env.QUARTERDECK_HOME;
  const files = filesIn(folder);
  onTestFinished(async () => {
    const control = await connectIfRunning(folder, 'force-stop', new AbortController().signal);
    if (control?.pidFile.pid !== process.pid) await control?.ended;
    control?.close();
  });

  /** The command line, in this process. */
  function begin(args, extra = {}) {
    const controller = new AbortController();
    const output = { stdout: '', stderr: '' };
    const sink = (name) => ({ write: (text) => (output[name] += text) });
    const terminal = {
      stdin: new PassThrough(),
      stdout: sink('stdout'),
      stderr: sink('stderr'),
      env: { ...env, ...extra },
    };
    const status = runCli(server, args, terminal, controller.signal);
    const stop = () => (controller.abort(), status);
    onTestFinished(stop);
    const logLine = async (message) => {
      await expect.poll(() => output.stderr, { interval: 10 }).toContain(`"msg":"${message}"`);
      return JSON.parse(output.stderr.split('\n').find((line) => line.includes(`"msg":"${message}"`)));
    };
    return { output, status, stop, logLine };
  }

  /** The tools, in this process. */
  function open(extra = {}) {
    const facade = openServer(server, { ...env, ...extra });
    onTestFinished(facade.close);
    return facade;
  }

  return {
    env,
    folder,
    files,
    begin,
    pidFile: () => readPidFile(folder),
    /** How many background processes have been started, those that yielded to another included. */
    starts: () => fs.readFileSync(files.log, 'utf8').match(/"listening"|another process/g).length,
    write(file, text) {
      fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
      fs.writeFileSync(path.join(folder, file), text);
    },
    async cli(args, extra = {}) {
      const { status, output } = begin(args, extra);
      return { status: await status, ...output };
    },
    open,
    /** The tools and the local coordinator, both in this process. It is far cheaper than the detached one. */
    async serve() {
      await begin(['local', 'run']).logLine('listening');
      return open();
    },
    /** The built bundle on stdio, with a real client. */
    async connect(extra = {}) {
      const connection = await connect('orchestrator-mcp', { env: { ...env, ...extra } });
      onTestFinished(() => connection.server.stop('SIGKILL'));
      return connection;
    },
  };
}

/** Starts a session that works until `finish` is called, and resolves once its agent is at work. */
export async function startHeld({ call }) {
  const gate = path.join(temporaryFolder(), 'gate');
  const prompt = `write ${gate}.reached yes\nwait ${gate}\nsay all done`;
  const { session_id } = (await call('start_agent_session', { prompt, mode: 'async_poll' })).data;
  await expect.poll(() => fs.existsSync(`${gate}.reached`)).toBe(true);
  return { session_id, finish: () => fs.writeFileSync(gate, '') };
}

export async function resultOf({ call }, session_id) {
  await call('wait_for_agent_sessions', { session_ids: [session_id] });
  return (await call('get_agent_session_result', { session_id })).data?.result_text;
}
