import { loadToken } from '@quarterdeck/auth';
import { TokenStore } from '@quarterdeck/auth/tokens';
import { audienceOf } from './deployment.js';

const READS = ['read', 'todo:read', 'supervisord:read', 'coder-fleet:read', 'orchestrator:read'];
const WRITES = READS.map((scope) => scope.replace('read', 'write'));
const SCOPES = [...READS, ...WRITES, 'runner', 'admin'];

/** The scopes that satisfy each rule, written out so that a fault in `hasScope` cannot hide itself. */
function scopesFor(rule) {
  if (rule === 'any token') return SCOPES;
  if (rule === '*:read') return [...READS, ...WRITES, 'admin'];
  if (rule === '*:write') return [...WRITES, 'admin'];
  if (rule === 'read') return ['read', 'write', 'admin'];
  if (READS.includes(rule)) return [rule, rule.replace('read', 'write'), 'read', 'write', 'admin'];
  if (WRITES.includes(rule)) return [rule, 'write', 'admin'];
  if (SCOPES.includes(rule)) return [rule, 'admin'];
  throw new Error(`"${rule}" is no rule.`);
}

export async function namedToken({ settings }, name, scope, { expires_at = null, isRevoked = false } = {}) {
  const store = await TokenStore.open(settings);
  const { token } = await store.create({ name, owner: name, scopes: [scope], expires_at });
  if (isRevoked) await store.revoke(name);
  await store.close();
  return token;
}

/** Each kind of caller of one service. One without a `scope` must not be let in anywhere. */
export async function callersOf(deployment, service, runToken) {
  const named = (name, ...rest) => namedToken(deployment, `${service}-${name}`, ...rest);
  const jwt = (claims) => deployment.jwtFor(service, { scope: 'admin', ...claims });
  const callers = [
    { kind: 'none' },
    { kind: 'unknown', token: 'qdt_unknown' },
    { kind: 'expired', token: await named('expired', 'admin', { expires_at: 1 }) },
    { kind: 'revoked', token: await named('revoked', 'admin', { isRevoked: true }) },
    { kind: 'expired JWT', token: await jwt({ exp: 1 }) },
    {
      kind: 'wrong audience',
      token: await jwt({ aud: audienceOf(service === 'todo' ? 'supervisord' : 'todo') }),
    },
    { kind: 'wrong issuer', token: await jwt({ iss: 'https://other.example.com' }) },
    { kind: 'run', token: runToken },
    { kind: 'shared', token: loadToken(deployment.settings), scope: 'admin' },
  ];
  for (const scope of SCOPES) {
    callers.push({ kind: scope, scope, token: await named(scope.replace(':', '-'), scope) });
    callers.push({ kind: `JWT with ${scope}`, scope, token: await jwt({ scope }) });
  }
  return callers;
}

/** What a caller should meet under a rule. */
export function expected({ scope }, rule) {
  if (rule === 'public') return 'let in';
  if (!scope) return 'unknown';
  return scopesFor(rule).includes(scope) ? 'let in' : 'forbidden';
}
