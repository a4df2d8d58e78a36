import type { Scope } from '@quarterdeck/auth';
import { TokenStore } from '@quarterdeck/auth/tokens';
import { onTestFinished } from 'vitest';
import type { Api, TestEngine } from './harness.js';

/** A coordinator that checks tokens, with two people, the operator and a runner's token. */
export async function startTeam(start: TestEngine['start'], env: Record<string, string> = {}) {
  const started = await start(
    { AGENT_ORCHESTRATOR_TOKEN: 'shared-token-of-the-team', ...env },
    { checksTokens: true },
  );
  const tokens = await TokenStore.open(started.context.settings);
  onTestFinished(() => tokens.close());
  const member = async (name: string, scope: Scope, owner = name): Promise<Api> =>
    started.api.as((await tokens.create({ name, owner, scopes: [scope], expires_at: null })).token);
  return {
    ...started,
    tokens,
    member,
    admin: started.api.as('shared-token-of-the-team'),
    alice: await member('alice', 'orchestrator:write'),
    bob: await member('bob', 'write'),
    machine: await member('machine', 'runner'),
  };
}

export async function listed(api: Api, query = ''): Promise<[ids: string[], total: number]> {
  const page = await api.ok<{ sessions: { session_id: string }[]; total_count: number }>(
    'GET',
    `/sessions?${query}`,
  );
  return [page.sessions.map(({ session_id }) => session_id), page.total_count];
}

/** Collects an event stream's text. */
export async function openStream({ url, token }: Api, query = '') {
  const leave = new AbortController();
  onTestFinished(() => leave.abort());
  const { body } = await fetch(`${url}/sse/sessions?api_key=${token}&${query}`, { signal: leave.signal });
  const stream = { text: '', hasEnded: false };
  const read = async (): Promise<void> => {
    for await (const text of body!.pipeThrough(new TextDecoderStream())) stream.text += text;
  };
  void read()
    .catch(() => undefined)
    .then(() => (stream.hasEnded = true));
  return stream;
}
