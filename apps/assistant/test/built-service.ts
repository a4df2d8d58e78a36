import fs from 'node:fs';
import { freePort, scriptedAgentCommand, startBin, temporaryFolder } from '@quarterdeck/testing';
import { expect } from 'vitest';
import { clientOf, TOKEN } from './assistant.js';

/** The built assistant with its servers, a local coordinator and the scripted agent. */
export async function startService(more = {}) {
  const port = await freePort();
  const QUARTERDECK_HOME = temporaryFolder();
  const bin = startBin('quarterdeck-assistant', [], {
    QUARTERDECK_HOME,
    APP_PORT: String(port),
    MCP_AUTH_TOKEN: TOKEN,
    MCP_SERVER_TIMEOUT: '30',
    AGENT_COMMAND: scriptedAgentCommand().join(' '),
    TZ: 'Europe/Berlin',
    ...more,
  });
  await bin.logLine('listening');
  const url = `http://127.0.0.1:${port}`;
  const client = clientOf(url);
  const orchestrator = (tool, args) => client.tool(tool, args, 'orchestrator-mcp');
  return {
    ...client,
    url,
    link: `${url}/#code=${TOKEN}`,
    home: QUARTERDECK_HOME,
    pid: bin.child.pid,
    orchestrator,
    /** Resolves to the session's id, once it has ended or asks. */
    async startSession(title, prompt, args) {
      const { data, message } = await orchestrator('start_agent_session', {
        title,
        prompt,
        ask: true,
        ...args,
      });
      expect(data?.session_id, message).toBeDefined();
      return data.session_id;
    },
    /** Of a server that this service started. */
    pidOf: (server) =>
      Number(
        fs
          .readFileSync(`/proc/${bin.child.pid}/task/${bin.child.pid}/children`, 'utf8')
          .trim()
          .split(' ')
          .find((pid) => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(server)),
      ),
    async stop() {
      await bin.stop();
      await startBin('orchestrator-mcp', ['local', 'stop', '--force'], { QUARTERDECK_HOME }).exited;
    },
  };
}
