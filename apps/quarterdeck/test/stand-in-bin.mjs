// Plays a server or the simulator, by the name of its copy and the script in ../script.json.
// Importing these would load all of their lazy parts, which slows each of the many starts.
const [fs, path] = ['fs', 'path'].map((module) => process.getBuiltinModule(module));

const name = path.basename(import.meta.filename, '.mjs');
const root = path.join(import.meta.dirname, '..');
const script = JSON.parse(fs.readFileSync(path.join(root, 'script.json'), 'utf8'))[name] ?? {};
const { argv, env } = process;
const log = (fields) => env.LOG_LEVEL !== 'silent' && console.error(JSON.stringify(fields));

function envelope() {
  if (script.error === 'internal') log({ msg: 'the cause' });
  // A backend that `up` started works.
  if (script.error && !env.SUPERVISORD_CONFIG && !env.CODER_URL) {
    const error = { code: script.error, message: `It is ${script.error}.`, hint: 'Repair it.' };
    return { status: 'error', message: error.message, error };
  }
  return { status: 'ok', message: script.message ?? 'All well.' };
}

async function answer(request, response) {
  const token =
    env.MCP_AUTH_TOKEN ?? fs.readFileSync(path.join(env.QUARTERDECK_HOME, 'token'), 'utf8').trim();
  if (script.refuses || request.headers.authorization !== `Bearer ${token}`)
    return response.writeHead(401).end();
  if (request.method !== 'POST') return response.writeHead(405).end();
  const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()));
  if (id === undefined) return response.writeHead(202).end();
  const result =
    method === 'initialize'
      ? {
          protocolVersion: params.protocolVersion,
          capabilities: { tools: {} },
          serverInfo: { name, version: '1' },
        }
      : { content: [], structuredContent: params.name === 'look' ? envelope() : undefined };
  response
    .writeHead(200, { 'content-type': 'application/json' })
    .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
}

if (argv.includes('--manifest')) {
  if (script.broken) process.exit(1);
  const backend = { address: 'http://backend.invalid', origin: script.origin ?? 'configured' };
  const settings = (script.settings ?? []).map((name) => ({ name }));
  console.log(
    JSON.stringify({ name, default_port: script.port ?? 0, settings, probe: { tool: 'look' }, backend }),
  );
} else if (['create-todos', 'trust', 'start-agent-session'].includes(argv[2])) {
  if (script.seedError) console.error(script.seedError);
  process.exitCode = script.seedError ? 1 : 0;
} else if (argv.includes('local')) {
  const { before, busy, gone } = script.local;
  const [server] = fs.readFileSync(path.join(root, 'starts'), 'utf8').match(/^{"name":"orchestrator-mcp".*/m);
  const started_by = before ? undefined : JSON.parse(server).env.QUARTERDECK_STARTED_BY;
  const isStop = argv.includes('stop');
  if (isStop) fs.writeFileSync(path.join(root, 'asked-to-stop'), '');
  console.log(JSON.stringify({ running: !gone && (!isStop || Boolean(busy)), pid: 77, started_by }));
  process.exitCode = isStop && busy ? 1 : 0;
} else {
  fs.appendFileSync(path.join(root, 'starts'), `${JSON.stringify({ name, pid: process.pid, argv, env })}\n`);
  if (script.crashes) throw new TypeError(script.crashes);
  process.on('message', (message) =>
    fs.appendFileSync(path.join(root, 'told'), `${JSON.stringify(message)}\n`),
  );
  process.on('disconnect', () => process.exit());
  process.on('SIGUSR2', () => log({ msg: 'audit' }) & process.exit(7));
  if (name === 'coder-simulator') {
    console.log(JSON.stringify({ url: 'http://simulator.invalid', token: 'simulated-token' }));
  } else if (name === 'quarterdeck-assistant') {
    if (argv.includes('--link-json'))
      console.log(JSON.stringify({ link: 'http://127.0.0.1:1/#code=stand-in' }));
  } else if (!script.hangs) {
    const http = process.getBuiltinModule('http');
    const server = http.createServer(answer).listen(Number(argv[argv.indexOf('--port') + 1]), '127.0.0.1');
    server.on('listening', () =>
      log({ msg: 'listening', url: `http://127.0.0.1:${server.address().port}/mcp` }),
    );
    server.on(
      'error',
      () => console.error('Error: the port is in use.\nNext: Free it.\nmore words') & process.exit(1),
    );
  }
}
