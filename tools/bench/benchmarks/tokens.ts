import { connect, connectTo } from '@quarterdeck/contract-suite';
import { runBin, startOAuthProvider, startPostgres } from '@quarterdeck/testing';
import { type Benchmark, type Defer, type Figure, medians, timedCall, withCleanUp } from '../harness.js';

export const method = `
A \`list_todos\` call over HTTP, against the same call with the shared token. A reading is the mean of 200
calls, so that it includes the checks that a server repeats every few seconds. Medians of 21 readings.`;

const PUBLIC_URL = 'https://deck.example.com/mcp';
/** A reading spans many calls, so that it includes the checks that a server repeats every second or so. */
const CALLS = 200;

/** Each reading has a client of its own, since the SDK's keeps a listener for every call that it has made. */
async function meanCall(url: string, token: string): Promise<number> {
  const session = await connectTo(url, { headers: { authorization: `Bearer ${token}` } });
  let total = 0;
  for (let call = 0; call < CALLS; call++) total += await timedCall(session, 'list_todos');
  await session.close();
  return total / CALLS;
}

async function onOneServer(defer: Defer, database: string, env: Record<string, string>): Promise<Figure[]> {
  const provider = await startOAuthProvider();
  defer(() => provider.close());
  const plain = await connect('todo-mcp', {
    transport: 'http',
    env: { ...env, OAUTH_ISSUER: provider.issuer, MCP_PUBLIC_URL: PUBLIC_URL },
  });
  defer(plain.close);
  const made = await runBin(
    'quarterdeck',
    ['token', 'create', 'bench', '--scope', 'write'],
    plain.server.env,
  );
  const jwt = await provider.mint({ sub: 'bench', aud: PUBLIC_URL, scope: 'write' });
  const callsWith = (token: string) => (): Promise<number> => meanCall(plain.url!, token);
  const times = await medians(
    { plain: callsWith(plain.token), named: callsWith(made.stdout.trim()), jwt: callsWith(jwt) },
    { warmUp: 5, samples: 21 },
  );
  const against = { unit: 'ms', baseline: times.plain, target: 1.2 } as const;
  return [
    { name: `A call with a named token, kept in ${database}`, value: times.named, ...against },
    ...(database === 'SQLite' ? [{ name: 'A call with a JWT', value: times.jwt, ...against }] : []),
  ];
}

const benchmark: Benchmark = async (defer) => {
  const postgres = await startPostgres();
  defer(() => postgres.stop());
  const env = { AUTH_DATABASE_URL: await postgres.createDatabase() };
  return [
    ...(await withCleanUp((own) => onOneServer(own, 'PostgreSQL', env))),
    ...(await withCleanUp((own) => onOneServer(own, 'SQLite', {}))),
  ];
};
export default benchmark;
