import { OPERATOR } from '@quarterdeck/auth';
import { type TokenRecord, TokenStore } from '@quarterdeck/auth/tokens';
import { formatTable, paintFor } from '@quarterdeck/terminal';
import type { Context } from '../context.js';
import { parseExpiry, parseName, parseOwner, parseScopes } from './input.js';

export interface TokenFlags {
  dotenv?: string;
  json?: boolean;
}

export interface CreateFlags extends TokenFlags {
  scope?: string[];
  expires?: string;
  owner?: string;
}

interface ShownToken extends Pick<TokenRecord, 'name' | 'owner' | 'scopes'> {
  status: 'active' | 'expired' | 'revoked';
  created_at: string;
  expires_at: string | null;
  revoked_at: string | null;
}

const timeOf = (ms: number | null): string | null => (ms === null ? null : new Date(ms).toISOString());

function shown({ name, owner, scopes, created_at, expires_at, revoked_at }: TokenRecord): ShownToken {
  const hasExpired = expires_at !== null && expires_at <= (revoked_at ?? Date.now());
  return {
    name,
    owner,
    scopes,
    status: hasExpired ? 'expired' : revoked_at === null ? 'active' : 'revoked',
    created_at: new Date(created_at).toISOString(),
    expires_at: timeOf(expires_at),
    revoked_at: timeOf(revoked_at),
  };
}

async function withStore(
  { dotenv }: TokenFlags,
  context: Context,
  work: (store: TokenStore) => Promise<void>,
): Promise<void> {
  const store = await TokenStore.open(context.openSettings({ dotenv }));
  await work(store).finally(() => store.close());
}

function print({ terminal }: Context, { json }: TokenFlags, data: object, text: string): void {
  terminal.stdout.write(`${json ? JSON.stringify(data, null, 2) : text}\n`);
}

/** Only the token goes to stdout, so that `$(…)` can take it. */
export function create(givenName: string, flags: CreateFlags, context: Context): Promise<void> {
  const name = parseName(givenName);
  const owner = parseOwner(flags.owner ?? name);
  const wanted = { name, owner, scopes: parseScopes(flags.scope), expires_at: parseExpiry(flags.expires) };
  return withStore(flags, context, async (store) => {
    const hadTokens = (await store.list()).some((each) => each.owner === owner);
    const { token, ...record } = await store.create(wanted);
    const facts = shown(record);
    print(context, flags, { token, ...facts }, token);
    if (flags.json) return;
    const lines = [
      `Made ${name} (${facts.scopes.join(', ')}), valid ${facts.expires_at ? `until ${facts.expires_at}` : 'until it is revoked'}. Copy it now: only its hash is kept.`,
      hadTokens && `It has the todos, sessions and threads that ${owner} made with other tokens.`,
      !hadTokens &&
        ![name, OPERATOR].includes(owner) &&
        !owner.includes(':') &&
        `The owner ${owner} is new, and has no data yet. If you meant another, revoke this token.`,
      `It works on every server that keeps its tokens in ${store.description}.`,
    ];
    context.terminal.stderr.write(`${lines.filter(Boolean).join('\n')}\n`);
  });
}

export function list(flags: TokenFlags, context: Context): Promise<void> {
  return withStore(flags, context, async (store) => {
    const tokens = (await store.list()).map(shown);
    const toMinute = (time: string): string => `${time.slice(0, 16)}Z`;
    const rows = tokens.map(({ name, owner, scopes, status, created_at, expires_at }) => [
      name,
      status,
      scopes.join(','),
      owner,
      toMinute(created_at),
      expires_at ? toMinute(expires_at) : 'never',
    ]);
    const { stdout, env } = context.terminal;
    const text =
      tokens.length > 0
        ? formatTable(
            ['NAME', 'STATUS', 'SCOPES', 'OWNER', 'CREATED', 'EXPIRES'],
            rows,
            paintFor(stdout, env),
          )
        : `${store.description} has no named tokens. Make one with \`quarterdeck token create NAME --scope write\`.`;
    print(context, flags, { tokens }, text);
  });
}

export function revoke(givenName: string, flags: TokenFlags, context: Context): Promise<void> {
  const name = givenName.normalize();
  return withStore(flags, context, async (store) => {
    const { changed } = await store.revoke(name);
    const tokens = (await store.list()).map(shown);
    const revoked = tokens.findLast((each) => each.name === name);
    const still_active = tokens
      .filter(({ owner, status }) => owner === revoked?.owner && status === 'active')
      .map((each) => each.name);
    const lines = [
      changed
        ? `Revoked ${name}. Running servers refuse it within five seconds; agents that it started go on.`
        : `${name} was revoked already.`,
      still_active.length > 0 && `The same owner still has: ${still_active.join(', ')}.`,
    ];
    print(context, flags, { name, changed, still_active }, lines.filter(Boolean).join('\n'));
  });
}
