import { COORDINATOR_HEADER, type JsonObject, newId } from '@quarterdeck/coordinator-protocol';
import { type LoopbackServer, serveHandlers } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished } from 'vitest';

export interface Post {
  /** The path's last part, such as `started`. */
  route: string;
  path: string;
  body: JsonObject;
}

export interface StubCoordinator extends LoopbackServer {
  /** What it accepted, in order. */
  posts: Post[];
  bodies(route: string): JsonObject[];
  /** Queues a poll's answer. */
  answer(body: JsonObject): void;
  /** Hands out a run, and gives it back. */
  offer(run?: JsonObject): JsonObject & { run_id: string; session_id: string };
  reportOf(run: { run_id: string }): Promise<Post>;
}

/** Accepts everything. Tests put failing handlers in front of it. */
export async function stubCoordinator({
  isOurs = true,
  heartbeat = 60,
  level = 1,
} = {}): Promise<StubCoordinator> {
  const posts: Post[] = [];
  const answers: JsonObject[] = [];
  let wake = (): void => undefined;
  const reply = (body: JsonObject): Response =>
    HttpResponse.json(body, { headers: isOurs ? { [COORDINATOR_HEADER]: '1' } : {} });
  const server = await serveHandlers(
    http.get('*/runner/runs', async () => {
      if (answers.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      return reply(answers.shift() ?? {});
    }),
    http.get('*/runs/:id', () => reply({ status: 'running' })),
    http.all('*', async ({ request }) => {
      const path = new URL(request.url).pathname;
      const body = request.method === 'POST' ? ((await request.json()) as JsonObject) : {};
      posts.push({ route: path.split('/').at(-1) ?? '', path, body });
      return reply({
        runner_id: 'lnch_1',
        poll_endpoint: '/runner/runs',
        poll_timeout_seconds: 30,
        heartbeat_interval_seconds: heartbeat,
        ...(level > 1 && { api_level: level }),
      });
    }),
  );
  onTestFinished(() => server.close());
  const answer = (body: JsonObject): void => {
    answers.push(body);
    wake();
  };
  return {
    ...server,
    posts,
    answer,
    bodies: (route) => posts.filter((post) => post.route === route).map(({ body }) => body),
    offer(fields = {}) {
      const ids = { run_id: newId('run'), session_id: newId('ses') };
      const run = { ...ids, type: 'start_session', status: 'claimed', created_at: '', ...fields };
      answer({ run });
      return run;
    },
    async reportOf({ run_id }) {
      const find = (): Post | undefined =>
        posts.find(
          ({ path, route }) => path.includes(run_id) && ['completed', 'failed', 'stopped'].includes(route),
        );
      await expect.poll(find, { interval: 10 }).toBeDefined();
      return find() as Post;
    },
  };
}
