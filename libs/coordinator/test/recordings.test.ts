import { isRecord } from '@quarterdeck/base';
import { recordingsPath } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { agentFile, type Files, writeBlueprints } from './blueprint-files.js';
import { describeOnBothEngines } from './harness.js';
import { type Exchange, openStream, readExchanges, Replay } from './recordings-replay.js';

const folder = recordingsPath('coordinator/recorded') ?? '';

/** Our answer in place of the recorded one: a `body` of its own, or the recorded one with `changes`. */
interface Difference {
  status?: number;
  body?: unknown;
  changes?: object;
}

const refused = (status: number): Difference => ({ status, body: { detail: expect.anything() } });
const inherited = { scope: { team: 'blue' }, resolved_agent_blueprint: { name: 'lead' } };

/** Every step that we answer otherwise, under the right behaviour that is the cause. No route is left out. */
const DIFFERENCES: Record<string, Record<string, Difference>> = {
  'a resumed session shows its new turn': {
    '03 QUIRK status is still finished': { body: { status: 'pending' } },
    '03 QUIRK result of the earlier turn': refused(400),
    '03 metadata': { changes: { session: { status: 'running' } } },
  },
  'a stop reaches a resumed turn': {
    '06 QUIRK stop during a resumed turn': { body: { ok: true, status: 'stopping' } },
    '06 QUIRK no stop reaches the runner': { status: 200, body: { stop_sessions: [expect.any(String)] } },
  },
  'an unknown parent is refused': { '04 QUIRK unknown parent': refused(404) },
  'unknown and disabled agents are refused': {
    '04 QUIRK unknown agent accepted': refused(400),
    '04 clean up #2': refused(404),
    '04 QUIRK disabled agent accepted': refused(400),
    '04 clean up #3': refused(404),
  },
  'a refused start leaves nothing behind': {
    '04 QUIRK rejected run leaves a session': { body: { status: 'not_existent' } },
    '04 duplicate session id': { status: 201, body: { session_id: 'ses_brokenref001' } },
    '04 clean up': { changes: { deleted: { runs_count: 1 }, runs_removed_from_cache: 1 } },
  },
  'final states stay final': {
    '05 QUIRK completed after failed': refused(409),
    '05 finished without result event': refused(400),
  },
  "a lost runner's run fails": {
    '08 QUIRK run still reads claimed': {
      changes: { status: 'failed', error: expect.any(String), completed_at: expect.any(String) },
    },
  },
  'a resume carries the blueprint and the scope': {
    '03 claim resume': {
      changes: { run: { resolved_agent_blueprint: { system_prompt: 'You delegate work for team blue.' } } },
    },
    '07 aggregated callback': { changes: { run: inherited } },
    '07 single callback': { changes: { run: inherited } },
    '07 child 4: claim': { changes: { run: { scope: inherited.scope } } },
    '07 failure callback': { changes: { run: inherited } },
  },
};

/** How many of the recorded stream's messages each step of a session's life causes. */
const STREAMED: Record<string, number> = {
  '03 create': 1,
  '03 started': 1,
  '03 bind': 1,
  '03 message event': 1,
  '03 tool event': 1,
  '03 first turn: result event': 1,
  '03 first turn: completed': 2,
  '03 resume started': 1,
  '03 metadata': 1,
  '03 second turn: result event': 1,
  '03 second turn: completed': 2,
  '03 delete': 1,
};

const isPlain = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && !('asymmetricMatch' in value);

function overlay(base: unknown, changes: unknown): unknown {
  if (!isPlain(base) || !isPlain(changes)) return changes;
  const changed = Object.entries(changes).map(([key, value]) => [key, overlay(base[key], value)] as const);
  return { ...base, ...Object.fromEntries(changed) };
}

/** The files from which the recorded listing comes. */
function recordedBlueprints(): Files {
  const listing = readExchanges(folder, '01').find(({ label }) => label === '01 list all')!;
  const files: Files = {};
  for (const blueprint of listing.response.body as Record<string, string>[]) {
    const { name = '', status, system_prompt, mcp_servers, ...fields } = blueprint;
    Object.assign(files, agentFile(name, fields));
    if (status === 'inactive') files[`agents/${name}/.disabled`] = '';
    if (system_prompt) files[`agents/${name}/agent.system-prompt.md`] = system_prompt;
    if (mcp_servers) files[`agents/${name}/agent.mcp.json`] = { mcpServers: mcp_servers };
  }
  return files;
}

describeOnBothEngines('the recorded exchanges', (engine) => {
  async function open() {
    const agentsDir = writeBlueprints(recordedBlueprints());
    const { api } = await engine.start({
      AGENT_ORCHESTRATOR_AGENTS_DIR: agentsDir,
      RUNNER_POLL_TIMEOUT: '1',
    });
    return { api, replay: new Replay(api) };
  }

  test.skipIf(!folder)('give the recorded answers, but where listed', { timeout: 180_000 }, async () => {
    const { replay } = await open();
    const differences = new Map(Object.values(DIFFERENCES).flatMap((steps) => Object.entries(steps)));
    const exchanges = ['01', '02', '03', '04', '05', '06', '07', '08'].flatMap((number) =>
      readExchanges(folder, number),
    );
    for (const exchange of exchanges) {
      const { label, response } = exchange;
      const reply = await replay.send(exchange);
      const recorded = { status: response.status, body: replay.matcher(response.body) };
      const difference = differences.get(label);
      if (!difference) {
        expect.soft(reply, label).toMatchObject(recorded);
        continue;
      }
      const { status = recorded.status, changes, body = overlay(recorded.body, changes) } = difference;
      expect.soft(reply, label).toMatchObject({ status, body });
      expect.soft(reply, `${label} needs no entry`).not.toMatchObject(recorded);
      differences.delete(label);
    }
    expect([...differences.keys()]).toEqual([]);
    expect(exchanges.length).toBeGreaterThan(160);
  });

  test.skipIf(!folder)("stream the recorded messages during a session's life", async () => {
    const { api, replay } = await open();
    const [{ request, response }] = readExchanges(folder, '09') as [Exchange];
    const [init, ...recorded] = response.events ?? [];
    await replay.send(readExchanges(folder, '02')[0]!);
    const next = await openStream(api.url + request.path);
    expect(await next()).toMatchObject(replay.matcher(init) as object);

    // A resumed session shows its new turn, so it changes twice more, and is running in between.
    const added = ['03 resume', '03 resume started'];
    for (const exchange of readExchanges(folder, '03')) {
      const { label } = exchange;
      await replay.send(exchange);
      const expected = recorded.splice(0, STREAMED[label] ?? 0).map((message) => replay.matcher(message));
      if (label === '03 metadata')
        expected[0] = overlay(expected[0], { data: { session: { status: 'running' } } });
      if (added.includes(label)) expected.push({ event: 'session_updated' });
      for (const message of expected) expect(await next(), label).toMatchObject(message as object);
    }
    expect(recorded).toEqual([]);
  });
});
