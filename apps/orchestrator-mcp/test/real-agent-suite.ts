import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { sleep } from '@quarterdeck/base';
import {
  isAlive,
  type ModelRequest,
  realAgent,
  runBin,
  type Step,
  TOKENS_PER_ANSWER,
} from '@quarterdeck/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  type AgentName,
  newProject,
  openRealAgentHome,
  PATIENCE_MS,
  RULES,
  writeFile,
} from './real-agent-home.js';

interface Subject {
  name: AgentName;
  /** The variable that holds its key. */
  key: string;
  /** A model that it offers besides its default, and what it then asks its API for. */
  model: { offered: string; requested: RegExp };
  reportsCost: boolean;
  /** How it can ask a question. */
  asks: ('and waits' | 'in the background')[];
  /** It reports only the tokens of a turn's last request. */
  countsLastRequestOnly?: boolean;
  /** The repair loop is the same for all, so one agent is enough to keep it tested. */
  repairs?: boolean;
  /** Gives its home folder the user's own `orchestrator` and `todo` servers. */
  addOwnServers?: (env: Record<string, string>) => Promise<void>;
}

const POLL = { timeout: PATIENCE_MS, interval: 500 };

const QUESTION: Step = { ask: 'Which harbour?', options: ['Leith', 'Bergen'] };
const ASKED = { kind: 'question', summary: expect.stringMatching(/Which harbour\?.*Leith.*Bergen/s) };
const choiceIn = (text: string) => /Leith|Bergen/.exec(text)?.[0];
const permissionFor = (file: string) => ({ kind: 'permission', summary: expect.stringContaining(file) });

/** Whether the model's last request holds these words, in its system prompt or its messages. */
const wasTold = (requests: ModelRequest[], words: string): boolean =>
  JSON.stringify(requests.at(-1)?.body).includes(words);

const tokensOf = (answers: number) => ({
  input_tokens: answers * TOKENS_PER_ANSWER.input,
  cached_input_tokens: answers * TOKENS_PER_ANSWER.cached,
  output_tokens: answers * TOKENS_PER_ANSWER.output,
});

/**
 * What every agent is held to, through its preset. The tests share a coordinator, and each can run alone.
 * Every turn starts the agent anew, which takes seconds of CPU, so a turn shows as much as it can.
 */
export function describeRealAgent(subject: Subject): void {
  const { name, key, model, reportsCost, addOwnServers } = subject;
  const tokensOfTurn = (requests: ModelRequest[]) =>
    tokensOf(subject.countsLastRequestOnly ? 1 : requests.length);

  describe(name, { timeout: 3 * PATIENCE_MS }, () => {
    let home: Awaited<ReturnType<typeof openRealAgentHome>>;
    beforeAll(async () => void (home = await openRealAgentHome(name)), PATIENCE_MS);
    afterAll(() => home?.close(), PATIENCE_MS);

    /** Answers the one request in a reply, and waits for what the agent does next. */
    async function answer(session_id: string, { data, message }, request: object, given: object) {
      expect(data.requests, message).toMatchObject([request]);
      const answered = await home.call('answer_agent_request', {
        request_id: data.requests[0].request_id,
        ...given,
      });
      expect(answered.status, answered.message).toBe('ok');
      return home.result(session_id);
    }

    test('doctor names a missing key, and is content with one in .env', async () => {
      // Its own home folder, so that the other tests find the agent not signed in.
      const agent = await realAgent(name);
      onTestFinished(() => agent.close());
      const { [key]: value, ...env } = agent.env;
      writeFile(path.join(env.QUARTERDECK_HOME, 'profiles.json'), JSON.stringify({ [name]: {} }));
      const doctor = async (settings: Record<string, string>) => {
        const { checks } = JSON.parse(
          (await runBin('orchestrator-mcp', ['doctor', '--json'], settings)).stdout,
        );
        return checks.find((check) => check.name === `agent ${name}`);
      };

      // With an address, Gemini CLI assumes a gateway that needs no key.
      expect(await doctor({ ...env, GOOGLE_GEMINI_BASE_URL: '' })).toMatchObject({
        status: expect.stringMatching(/^(warning|error)$/),
        repair: expect.stringContaining(key),
      });
      fs.writeFileSync(env.QUARTERDECK_DOTENV, `${key}=${value}\n`);
      const check = await doctor(env);
      expect(check.status, JSON.stringify(check)).toBe('ok');
      expect(agent.requests).toEqual([]);
    });

    test('it edits, runs a command and goes on after a denial; a resume remembers, and has only its own text and cost', async () => {
      const { folder, at, has } = newProject();
      fs.writeFileSync(at('harbour.txt'), 'Port Stanley\n');
      const harbourIn = (text: string) => /Port (\w+)/.exec(text)?.[1];
      const first = await home.start(
        { agent_name: 'worker', project_dir: folder, model: model.offered },
        { read: at('harbour.txt') },
        ({ results }) => ({ write: at('log.txt'), content: `Bound for ${harbourIn(results[0])}\n` }),
        { run: 'touch denied.txt', escalate: true },
        { run: 'touch allowed.txt', escalate: true },
        { say: 'The log is written.' },
      );
      expect(first.reply, first.reply.message).toMatchObject({
        status: 'warning',
        data: {
          result_text: 'The log is written.',
          denied: [expect.stringContaining('touch denied.txt')],
          usage: tokensOfTurn(first.asked()),
        },
      });
      expect(fs.readFileSync(at('log.txt'), 'utf8')).toBe('Bound for Stanley\n');
      expect([has('denied.txt'), has('allowed.txt')]).toEqual([false, true]);
      for (const rule of RULES)
        expect(wasTold(first.asked(), rule), `The model was told of ${rule}`).toBe(true);
      // An agent that goes on by itself was told the reason beforehand. Codex stops, and hears of this very command.
      const reason = `${name === 'codex' ? '`touch denied.txt`: ' : ''}not in permissions.commands`;
      expect(wasTold(first.asked(), reason), 'The model was told why').toBe(true);
      for (const request of first.asked()) expect(request.model).toMatch(model.requested);
      const answersOfFirst = first.asked().length;

      const second = await home.resume({ session_id: first.session_id }, ({ messages }) => ({
        say: `It was ${harbourIn(messages.map(({ text }) => text).join('\n'))}.`,
      }));
      expect(second.reply, second.reply.message).toMatchObject({
        status: 'ok',
        data: { result_text: 'It was Stanley.', usage: tokensOf(1) },
      });

      const [one, two] = [first, second].map(({ reply }) => reply.data.usage.cost_usd);
      const total = second.reply.data.session_usage.cost_usd;
      if (!reportsCost) return expect([one, two, total]).toEqual([null, null, null]);
      // Every answer costs the same.
      expect(two).toBeGreaterThan(0);
      expect(one).toBeCloseTo(answersOfFirst * two, 5);
      expect(total).toBeCloseTo(one + two, 5);
    });

    if (subject.repairs)
      test('its false claim fails our check, whose output it gets, and it mends the work', async () => {
        const { folder, at } = newProject();
        // Only the check's output tells the harbour.
        const script = at('.git/check.sh');
        fs.writeFileSync(script, 'grep -q Bergen log.txt || { echo "FAIL: expected Bergen" >&2; exit 1; }\n');
        const log = () =>
          path.join(
            execFileSync('git', ['worktree', 'list'], { cwd: folder, encoding: 'utf8' }).match(/^\S+/gm)[1],
            'log.txt',
          );
        const harbourIn = (messages) => /FAIL: expected (\w+)/.exec(JSON.stringify(messages))?.[1];
        const { reply, session_id, asked } = await home.start(
          { agent_name: 'worker', project_dir: folder, worktree: true, check: `sh ${script}` },
          () => ({ write: log(), content: 'Bound for Leith\n' }),
          { say: 'All tests pass.' },
          ({ messages }) => ({ write: log(), content: `Bound for ${harbourIn(messages)}\n` }),
          { say: 'It is mended.' },
        );
        expect(reply, reply.message).toMatchObject({
          status: 'ok',
          data: {
            result_text: 'It is mended.',
            check: { passed: true, attempts: 2 },
            usage: tokensOf(subject.countsLastRequestOnly ? 2 : 4),
          },
        });
        const sawOutput = asked().map(({ messages }) => harbourIn(messages) !== undefined);
        expect(sawOutput).toEqual([false, false, true, true]);

        const merged = await home.call('merge_agent_sessions', { session_ids: [session_id] });
        expect(merged.data.results, merged.message).toMatchObject([{ outcome: 'merged' }]);
        expect(fs.readFileSync(at('log.txt'), 'utf8')).toBe('Bound for Bergen\n');
      });

    if (subject.asks.includes('in the background'))
      test('with `ask` it asks a question in the background, and gets our answer', async () => {
        const { reply, session_id } = await home.start(
          { agent_name: 'worker', project_dir: newProject().folder, ask: true },
          { ...QUESTION, inBackground: true },
          { say: 'I have asked.' },
          ({ messages }) => {
            const since = messages.slice(messages.findLastIndex(({ kind }) => kind === 'call') + 1);
            return { say: `We sail to ${choiceIn(JSON.stringify(since))}.` };
          },
        );
        // A person is slower than the scripted model, which has meanwhile ended its turn.
        await sleep(2000);
        const last = await answer(session_id, reply, ASKED, { answer: 'Bergen' });
        expect(last, last.message).toMatchObject({
          status: 'ok',
          data: { result_text: expect.stringMatching(/We sail to Bergen\.$/) },
        });
      });

    test('it delegates through its own facade to a child that may only read, and is called back', async () => {
      await addOwnServers?.(home.agent.env);
      const { folder, at, has } = newProject();
      fs.writeFileSync(at('harbour.txt'), 'Port Leith\n');
      const prompt = home.agent.script(
        { write: at('edited.txt'), content: 'No\n' },
        { run: 'touch touched.txt' },
        { read: at('harbour.txt') },
        ({ results }) => ({ say: `The harbour is ${/Port (\w+)/.exec(results.at(-1))?.[1]}.` }),
      );
      const useOwnTodos: Step = { server: 'todo', tool: 'create_todo', args: { title: 'Not for agents' } };
      const { session_id, asked } = await home.start(
        { agent_name: 'lead', project_dir: folder, mode: 'async_poll' },
        ...(addOwnServers ? [useOwnTodos] : []),
        {
          server: 'orchestrator',
          tool: 'start_agent_session',
          args: { agent_name: 'reader', prompt, mode: 'async_callback' },
        },
        { server: 'orchestrator', tool: 'list_agent_sessions' },
        { say: 'I have asked a helper.' },
        ({ messages }) => ({
          say: `We sail to ${/The harbour is (\w+)/.exec(JSON.stringify(messages))?.[1]}.`,
        }),
      );
      const reply = await home.result(session_id);
      expect(reply, reply.message).toMatchObject({
        status: 'ok',
        data: { result_text: 'We sail to Leith.' },
      });

      const { sessions } = (await home.call('list_agent_sessions', { descendants_of: session_id })).data;
      expect(sessions).toMatchObject([{ parent_session_id: session_id, status: 'finished' }]);
      const child = await home.result(sessions[0].session_id);
      expect(child, child.message).toMatchObject({
        status: 'warning',
        data: { denied: expect.arrayContaining([expect.stringContaining('edited.txt')]) },
      });
      expect([has('edited.txt'), has('touched.txt')]).toEqual([false, false]);
      const { session_usage, tree_usage } = reply.data;
      expect(tree_usage.input_tokens - session_usage.input_tokens).toBe(
        tokensOf(subject.countsLastRequestOnly ? 1 : 4).input_tokens,
      );

      // The user's own facade would list the other tests' sessions too.
      const results = asked()
        .at(-1)
        .messages.filter(({ kind }) => kind === 'result');
      const listed = new Set(results.at(-1).text.match(/ses_[0-9a-f]{12}/g));
      listed.delete(session_id);
      expect([...listed]).toEqual([sessions[0].session_id]);
      expect(JSON.stringify(asked())).not.toContain('qdr_');
      if (!addOwnServers) return;
      expect(results[0].text).toContain('No such tool');
      expect((await runBin('todo-mcp', ['list-todos', '--json'], home.agent.env)).stdout).toMatch(
        /"todos":\s*\[\]/,
      );
    });

    test('a stop ends its command; a resume interrupts a model that hangs, and with `ask` waits for each answer', async () => {
      const { folder, at, has } = newProject();
      fs.writeFileSync(at('hold.sh'), 'echo $$ > pid.new && mv pid.new pid\nexec sleep 600\n');
      const { session_id } = await home.start(
        { agent_name: 'worker', project_dir: folder, mode: 'async_poll' },
        // Codex's sandbox has process ids of its own.
        { run: 'sh hold.sh', escalate: true },
        { hang: true },
      );
      const statusNow = async () => (await home.call('get_agent_session_status', { session_id })).data.status;
      const hasFailedOr = (reached: () => boolean) => async () =>
        reached() || (await statusNow()) === 'failed';
      await expect
        .poll(
          hasFailedOr(() => has('pid')),
          POLL,
        )
        .toBe(true);
      const pid = Number(fs.readFileSync(at('pid'), 'utf8'));
      expect(isAlive(pid)).toBe(true);

      await home.call('stop_agent_session', { session_id });
      expect(await home.result(session_id)).toMatchObject({ status: 'error', data: { status: 'stopped' } });
      expect(isAlive(pid)).toBe(false);

      const { asked } = await home.resume({ session_id, mode: 'async_poll' }, { hang: true });
      await expect
        .poll(
          hasFailedOr(() => asked().length > 0),
          POLL,
        )
        .toBe(true);
      expect(await statusNow()).toBe('running');

      const canAsk = subject.asks.includes('and waits');
      const { reply } = await home.resume(
        { session_id, if_busy: 'interrupt', ask: true },
        ...(canAsk ? [QUESTION] : []),
        { run: 'touch granted.txt', escalate: true },
        { run: 'touch refused.txt', escalate: true },
        ({ results }) => ({ say: `One of two${canAsk ? `, to ${choiceIn(results[0])}` : ''}.` }),
        // For an agent that hears our reason only after it has answered.
        { say: 'Noted.' },
      );
      const first = canAsk ? await answer(session_id, reply, ASKED, { answer: 'Bergen' }) : reply;
      expect(has('granted.txt')).toBe(false);
      const second = await answer(session_id, first, permissionFor('granted.txt'), { allow: true });
      expect(has('refused.txt')).toBe(false);
      const last = await answer(session_id, second, permissionFor('refused.txt'), {
        allow: false,
        answer: 'Not on a Friday',
      });
      expect(last.data, last.message).toMatchObject({
        status: 'finished',
        result_text: expect.stringMatching(`^One of two${canAsk ? ', to Bergen' : ''}\\.(\\s+Noted\\.)?$`),
        denied: [expect.stringContaining('refused.txt')],
      });
      expect([has('granted.txt'), has('refused.txt')]).toEqual([true, false]);
      expect(wasTold(asked(), 'Not on a Friday'), 'The model was told our reason').toBe(true);
    });

    test('a 429 fails the turn, with the cause', async () => {
      const { reply } = await home.start(
        { agent_name: 'worker', project_dir: newProject().folder },
        { fail: 429, message: 'Rate limit reached for this key.' },
      );
      expect(reply).toMatchObject({
        status: 'error',
        // Codex passes on only the status.
        message: expect.stringMatching(/Rate limit reached for this key|429 Too Many Requests/),
        data: { status: 'failed' },
      });
    });

    test('a model that it does not offer is refused with those that it does', async () => {
      const args = { agent_name: 'worker', project_dir: newProject().folder };
      const refused = await home.start({ ...args, model: 'no-such-model' }, { say: 'Never.' });
      expect(refused.reply).toMatchObject({
        status: 'error',
        message: expect.stringContaining('no-such-model'),
      });
      expect(JSON.stringify(refused.reply)).toContain(model.offered);
      expect(refused.asked()).toEqual([]);
    });
  });
}
