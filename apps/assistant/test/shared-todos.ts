import { loadSqlite } from '@quarterdeck/database';
import { startBin, temporaryFolder } from '@quarterdeck/testing';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { TOKEN } from './token.js';

/** A test with one of these settings is about servers that its assistant starts or attaches itself. */
const ABOUT_SERVERS = /^(ASSISTANT_MCP_|MCP_(SERVER|TOOLS|READ)|SUPERVISORD_|CODER_|AGENT_|DATABASE_URL)/;

/** With these, an assistant starts its own todo-mcp, whose log lines then reach the test. */
export const OWN_SERVERS = { ASSISTANT_MCP_SERVERS: '' };

let url;

/** Has the calling file's assistants attach one real todo-mcp, emptied before each test, since starting one is costly. */
export function useSharedTodos() {
  const QUARTERDECK_HOME = temporaryFolder();
  const [live, copy] = [`${QUARTERDECK_HOME}/todo.db`, `${QUARTERDECK_HOME}/empty.db`];
  let server, empty;
  beforeAll(async () => {
    const env = { QUARTERDECK_HOME, MCP_AUTH_TOKEN: TOKEN, TZ: 'Europe/Berlin' };
    server = startBin('todo-mcp', ['--http', '--port', '0'], env);
    ({ url } = await server.logLine('listening'));
    // The first call creates the database.
    await fetch(url, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${TOKEN}`,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list_todos' } }),
    }).then((response) => response.text());
    const Sqlite = await loadSqlite();
    const database = new Sqlite(live, { fileMustExist: true });
    await database.backup(copy);
    database.close();
    empty = new Sqlite(copy);
  });
  beforeEach(async () => void (await empty.backup(live)));
  afterAll(async () => {
    url = undefined;
    empty?.close();
    await server?.stop();
  });
}

/** The setting that attaches the file's shared server, if it has one and the test's own settings allow it. */
export const sharedTodosFor = (settings) =>
  url && !Object.keys(settings).some((name) => ABOUT_SERVERS.test(name))
    ? { ASSISTANT_MCP_SERVERS: `todo-mcp=${url}` }
    : {};
