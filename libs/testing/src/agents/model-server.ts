import { http, HttpResponse, type Path } from 'msw';
import { serveHandlers } from '../loopback.js';
import { type Answer, isFailure, type ModelRequest, type Tokens, type ToolCall } from './model.js';

/** The wire format of one vendor's models. */
export interface ModelApi {
  route: Path;
  read(body: unknown, url: URL): ModelRequest;
  /** Whether the agent asks for something apart from its task, such as a title. */
  isSideRequest(request: ModelRequest): boolean;
  stream(reply: string | ToolCall, tokens: Tokens, request: ModelRequest): Response;
  errorBody(status: number, message: string): object;
}

export interface ModelServer {
  url: string;
  /** Every request so far, except side requests. */
  requests: ModelRequest[];
  close(): Promise<void>;
}

const FREE: Tokens = { input: 0, cached: 0, output: 0 };

/** Serves a model on loopback. Side requests cost nothing, so that a test can add up the others. */
export async function serveModel(api: ModelApi, answer: Answer, tokens: Tokens): Promise<ModelServer> {
  const requests: ModelRequest[] = [];
  const fail = (status: number, message: string): Response =>
    // Without the header, opencode spreads its retries over a minute.
    HttpResponse.json(api.errorBody(status, message), { status, headers: { 'retry-after-ms': '10' } });
  const server = await serveHandlers(
    http.post(api.route, async ({ request }) => {
      const asked = api.read(await request.json(), new URL(request.url));
      if (api.isSideRequest(asked)) return api.stream('A task', FREE, asked);
      requests.push(asked);
      try {
        const reply = await answer(asked);
        return isFailure(reply) ? fail(reply.status, reply.message) : api.stream(reply, tokens, asked);
      } catch (error) {
        // An agent would retry a 500 for minutes.
        return fail(400, String(error));
      }
    }),
    // Codex tries a WebSocket first. After any other status it retries for seconds, and adds a warning.
    http.get(api.route, () => fail(426, 'The scripted model has no WebSocket.')),
    http.all('*', () => fail(404, 'The scripted model has no such route.')),
  );
  return { url: server.url, requests, close: () => server.close() };
}
