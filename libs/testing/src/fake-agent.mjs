// The program behind `scriptedAgentCommand`. It speaks ACP by hand, so that it starts in milliseconds.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';

const [folder, ...traits] = process.argv.slice(2);
const has = (trait) => traits.includes(trait);
const MODES = ['auto', 'default', 'read-only'];
const PERMISSION_OPTIONS = ['allow_always', 'allow_once', 'reject_always', 'reject_once'];

let session;
let cancellation = new AbortController();
let exitsWithStdin = true;
let isSignedIn = false;
const awaited = new Map();

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (value) =>
  void send({ method: 'session/update', params: { sessionId: session.sessionId, update: value } });
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const textOf = (blocks) => blocks.map((block) => block.text).join('');
const historyFile = () => path.join(folder, session.sessionId);
const history = () => JSON.parse(fs.readFileSync(historyFile(), 'utf8'));
const pause = (ms) => delay(ms, undefined, { signal: cancellation.signal });

function request(method, params) {
  const id = randomUUID();
  send({ id, method, params: { sessionId: session.sessionId, ...params } });
  return new Promise((resolve) => awaited.set(id, resolve));
}

/** Each step gets the rest of its line. What it returns is added to the answer. */
const STEPS = {
  say: (text) => text,
  sleep: (seconds) => pause(Number(seconds) * 1000).then(() => `slept ${seconds}`),
  /** Until the file exists. */
  async wait(file) {
    while (!fs.existsSync(file)) await pause(10);
  },
  fail(message) {
    throw new Error(message || 'The scripted agent failed as asked.');
  },
  crash(message) {
    fs.writeSync(2, `${message || 'The scripted agent crashed as asked.'}\n`);
    process.exit(3);
  },
  /** Until SIGKILL. */
  hang() {
    exitsWithStdin = false;
    process.on('SIGTERM', () => undefined);
    return new Promise(() => setInterval(() => undefined, 1000));
  },
  stop: (reason) => void (session.stopReason = reason),
  /** Ends the turn without the closing word. */
  silent: () => void (session.isSilent = true),
  /** Fields of the response to the prompt. */
  respond: (json) => void (session.response = JSON.parse(json)),
  /** Writes a line as it is. */
  raw: (line) => void process.stdout.write(`${line}\n`),
  stderr: (line) => void fs.writeSync(2, `${line}\n`),
  /** Says this 20 ms after the turn has ended. */
  late: (text) => void (session.lateText = text),
  /** Asks a form's questions, and says the response. */
  question: async (json) =>
    JSON.stringify(await request('elicitation/create', { mode: 'form', ...JSON.parse(json) })),
  env: (name) => (name ? (process.env[name] ?? 'unset') : JSON.stringify(process.env)),
  pwd: () => process.cwd(),
  /** The machine's monotonic clock, in nanoseconds. */
  clock: () => String(process.hrtime.bigint()),
  /** `write FILE TEXT` */
  write: (rest) => fs.writeFileSync(rest.split(' ')[0], rest.split(' ').slice(1).join(' ')),
  /** Runs a shell command without asking. Its failure fails the turn. */
  sh(command) {
    const { status, stderr } = spawnSync('sh', ['-c', command], { encoding: 'utf8' });
    if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
  },
  /** The same, and says what it printed. */
  run(command) {
    const { status, stdout, stderr } = spawnSync('sh', ['-c', command], { encoding: 'utf8' });
    if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
    return stdout || undefined;
  },
  /** `later STEP` is kept for a prompt that is no script, such as a failed check's. Each such prompt takes one. */
  later: () => undefined,
  /** Leaves a process behind, and writes `[own pid, its pid]` to the file. */
  spawn(file) {
    const { pid } = spawn('sleep', ['600'], { stdio: 'ignore' });
    fs.writeFileSync(`${file}.new`, JSON.stringify([process.pid, pid]));
    fs.renameSync(`${file}.new`, file);
  },
  /** Every prompt of this conversation, as JSON. */
  history: () => JSON.stringify(history()),
  /** How the session was opened, as JSON: `method`, `mode`, `cwd`, `mcpServers`, `systemPrompt`. */
  inspect: () => JSON.stringify(session),
  /** Writes the same to a file, where the run's token is not masked. */
  save: (file) => fs.writeFileSync(file, JSON.stringify(session)),
  /** Sends a session update. */
  update: (json) => update(JSON.parse(json)),
  /** Asks permission for a tool call, and says the kind of the option that was chosen. */
  async ask(json) {
    const { options = PERMISSION_OPTIONS, ...toolCall } = JSON.parse(json);
    const { outcome } = await request('session/request_permission', {
      toolCall: { toolCallId: randomUUID(), ...toolCall },
      options: options.map((kind) => ({ kind, name: kind, optionId: kind })),
    });
    return outcome.optionId ?? outcome.outcome;
  },
  /** `call SERVER TOOL [JSON]` says the structured result of a tool on a stateless HTTP MCP server. */
  async call(rest) {
    const [alias, name, ...json] = rest.split(' ');
    const { url, headers } = session.mcpServers.find((server) => server.name === alias);
    const params = { name, arguments: JSON.parse(json.join(' ') || '{}') };
    const response = await fetch(url, {
      method: 'POST',
      signal: cancellation.signal,
      headers: [
        ['content-type', 'application/json'],
        ['accept', 'application/json, text/event-stream'],
        ...headers.map((header) => [header.name, header.value]),
      ],
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    });
    const body = await response.text();
    if (!response.ok) throw new Error(`${alias} answered ${response.status}: ${body}`);
    const reply = JSON.parse([...body.matchAll(/^data: (.+)$/gm)].at(-1)?.[1] ?? body);
    return JSON.stringify(reply.result?.structuredContent ?? reply);
  },
};

const linesOf = (prompt) => prompt.split('\n').map((line) => /^(\S*) ?(.*)$/s.exec(line).slice(1));
const isScript = (prompt) => Object.hasOwn(STEPS, linesOf(prompt)[0][0]);

function keptStep() {
  const prompts = history();
  const at = prompts.findLastIndex(isScript);
  const kept = linesOf(prompts[at] ?? '').filter(([step]) => step === 'later');
  return kept[prompts.length - at - 2]?.[1];
}

async function follow(prompt) {
  const script = isScript(prompt) ? prompt : keptStep();
  if (script === undefined) return say(prompt);
  const lines = linesOf(script);
  let separator = '';
  for (const [step, rest] of lines.filter(([word]) => Object.hasOwn(STEPS, word))) {
    const answer = await STEPS[step](rest);
    if (answer === undefined) continue;
    say(separator + answer);
    separator = '\n';
  }
  // An empty turn is a failure.
  if (!separator && !session.isSilent && !session.stopReason) say('Done.');
}

/** Only the large model has efforts. */
function modelOptions() {
  const option = (id, category, values) => ({
    id,
    category,
    type: 'select',
    options: values.map((value) => ({ value, name: value })),
  });
  const efforts = session.model === 'large' ? [option('effort', 'thought_level', ['low', 'high'])] : [];
  return [option('model', 'model', ['small', 'large']), ...efforts];
}

function open(method, params) {
  if (has('--no-login') || (has('--key-login') && !isSignedIn))
    throw Object.assign(new Error('Authentication required'), { code: -32000 });
  session = { method, mode: 'auto', sessionId: randomUUID(), ...params };
  fs.mkdirSync(folder, { recursive: true });
  if (method === 'new') fs.writeFileSync(historyFile(), '[]');
  else if (!fs.existsSync(historyFile())) throw new Error('No such conversation');
  if (method === 'load') history().forEach(say);
  const { sessionId, mode } = session;
  if (!has('--mode-option')) {
    return {
      sessionId,
      configOptions: modelOptions(),
      modes: { currentModeId: mode, availableModes: MODES.map((id) => ({ id, name: id })) },
    };
  }
  const options = MODES.map((value) => ({ value, name: value }));
  const option = { id: 'approval', name: 'Approval', category: 'mode', type: 'select', currentValue: mode };
  return { sessionId, configOptions: [{ ...option, options }] };
}

const METHODS = {
  initialize: () => ({
    protocolVersion: 1,
    agentInfo: { name: process.env.SCRIPTED_AGENT_NAME ?? 'scripted', version: '1' },
    authMethods: [{ id: 'api-key', name: 'Scripted key' }],
    agentCapabilities: {
      loadSession: !has('--no-resume'),
      mcpCapabilities: { http: !has('--no-http') },
      sessionCapabilities: {
        resume: has('--no-resume') || has('--load-only') ? null : {},
        systemPrompt: has('--no-system-prompt') ? null : {},
      },
    },
  }),
  authenticate: () => ((isSignedIn = true), {}),
  'session/new': (params) => open('new', params),
  'session/load': (params) => open('load', params),
  'session/resume': (params) => open('resume', params),
  'session/set_mode'({ modeId }) {
    session.mode = modeId;
    say(`The mode is now ${modeId}.`);
    return {};
  },
  'session/set_config_option'({ configId, value }) {
    session[configId === 'approval' ? 'mode' : configId] = value;
    return { configOptions: modelOptions() };
  },
  'session/cancel': () => cancellation.abort(),
  async 'session/prompt'({ prompt }) {
    cancellation = new AbortController();
    fs.writeFileSync(historyFile(), JSON.stringify([...history(), textOf(prompt)]));
    await follow(textOf(prompt)).catch((error) => {
      if (!cancellation.signal.aborted) throw error;
    });
    const { stopReason = 'end_turn', response, lateText } = session;
    session.stopReason = session.response = session.lateText = undefined;
    if (lateText) setTimeout(say, 20, lateText);
    return {
      stopReason: cancellation.signal.aborted ? 'cancelled' : stopReason,
      usage: { inputTokens: 10, outputTokens: 5, totalTokens: 15 },
      ...response,
    };
  },
};

async function receive(line) {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return awaited.get(id)?.(result);
  try {
    const answer = await METHODS[method](params);
    if (id !== undefined) send({ id, result: answer });
  } catch ({ code, message }) {
    if (id !== undefined) send({ id, error: { code: Number.isInteger(code) ? code : -32603, message } });
  }
}

process.stdout.on('error', () => undefined);
readline
  .createInterface({ input: process.stdin })
  .on('line', receive)
  .on('close', () => exitsWithStdin && process.exit());
