import { hasScope, ON_BEHALF_HEADER, onBehalfOf, type Principal } from '@quarterdeck/auth';
import { AppError, isAppError } from '@quarterdeck/base';
import {
  API_LEVEL_HEADER,
  COORDINATOR_HEADER,
  ON_BEHALF_PREFIX,
  OWNERS_LEVEL,
} from '@quarterdeck/coordinator-protocol';
import { HttpClient, type HttpRequest, type HttpResponse, type Network } from '@quarterdeck/http';
import * as z from 'zod';
import { type Credentials, runToken } from './credentials.js';
import { CHECK_ADDRESS } from './guess-error.js';
import { cannotKeepOwnersApart } from './owners.js';
import { isLastingFault, replyError } from './reply-error.js';

export interface ConnectionOptions {
  url: string | URL;
  /** The deadline of a request that sets none. */
  timeoutMs: number;
  credentials?: Credentials;
  network?: Network;
}

export interface CoordinatorRequest extends HttpRequest {
  /** How long the coordinator may hold a long poll. It is added to the deadline. */
  holdMs?: number;
}

/** What all connections to one coordinator share. */
interface Pool {
  http: HttpClient;
  /** Undefined until it has answered. */
  apiLevel?: number;
}

const Health = z.object({ status: z.string() });
const NO_CREDENTIALS =
  'Set AGENT_ORCHESTRATOR_TOKEN or the four AUTH0_ variables, or run `npx nx secrets orchestrator-mcp`.';

function apiLevelOf(response: HttpResponse): number {
  if (response.header(COORDINATOR_HEADER) === undefined) return 0;
  return Math.max(1, Number(response.header(API_LEVEL_HEADER)) || 1);
}

/** Authenticated, schema-checked requests to a coordinator. Every failure is an AppError. */
export class CoordinatorConnection {
  constructor(
    private readonly options: ConnectionOptions,
    private readonly pool: Pool = {
      http: new HttpClient({
        name: 'The coordinator',
        baseUrl: options.url,
        network: options.network,
        timeoutMs: options.timeoutMs,
        unavailableHint: CHECK_ADDRESS,
      }),
    },
    private readonly origin: { user?: Principal; traceparent?: string } = {},
  ) {}

  get address(): string {
    return this.pool.http.address;
  }

  /** Acts as a run's session, over the same sockets. Close only the original. */
  withRunToken(token: string): CoordinatorConnection {
    const { traceparent } = this.origin;
    const options = { ...this.options, credentials: runToken(token) };
    return new CoordinatorConnection(options, this.pool, { traceparent });
  }

  /** Acts with a user's rights and our own credentials, over the same sockets. Close only the original. */
  onBehalfOf(user: Principal): CoordinatorConnection {
    return new CoordinatorConnection(this.options, this.pool, { ...this.origin, user });
  }

  /** The runs that it starts join this trace. Close only the original. */
  inTrace(traceparent: string): CoordinatorConnection {
    return new CoordinatorConnection(this.options, this.pool, { ...this.origin, traceparent });
  }

  async health(signal?: AbortSignal): Promise<string> {
    return (await this.call(Health, { path: '/health', signal })).status;
  }

  /** Whether it is Quarterdeck's coordinator, as its latest answer showed. Only the first use costs a request. */
  async isOurs(signal?: AbortSignal): Promise<boolean> {
    return (await this.apiLevel(signal)) > 0;
  }

  /** The same for its level of Quarterdeck's API, which is 0 for any other coordinator. */
  async apiLevel(signal?: AbortSignal): Promise<number> {
    if (this.pool.apiLevel === undefined) {
      await this.health(signal).catch((error: unknown) => {
        // Ours names itself even as it refuses a token.
        if (!this.pool.apiLevel) throw error;
      });
    }
    return this.pool.apiLevel ?? 0;
  }

  /** A status of 300 or more is an error, for which `replyStatusOf` gives it. An empty body is `undefined` to the schema. */
  async call<T>(schema: z.ZodType<T>, request: CoordinatorRequest): Promise<T> {
    const response = await this.send(request);
    if (response.status >= 300)
      throw replyError(response, this.options.credentials?.repair ?? NO_CREDENTIALS);
    const parsed = schema.safeParse(response.json());
    if (parsed.success) return parsed.data;
    const field = parsed.error.issues[0]?.path.join('.');
    const fault = field ? `an unexpected "${field}"` : 'something other than the expected JSON';
    throw new AppError('upstream', `${this.address} answered ${request.path} with ${fault}.`, {
      hint: CHECK_ADDRESS,
      cause: parsed.error,
    });
  }

  /** A call about one thing, which is `undefined` if it does not exist. */
  async find<T>(
    schema: z.ZodType<T>,
    id: string,
    request: (encodedId: string) => CoordinatorRequest,
  ): Promise<T | undefined> {
    // The coordinator decodes a path before routing it, so these would name another route.
    if (/^\.{0,2}$|\//.test(id)) return undefined;
    try {
      return await this.call(schema, request(encodeURIComponent(Buffer.from(id).toString())));
    } catch (error) {
      if (isAppError(error, 'not_found')) return undefined;
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.pool.http.close(), this.options.credentials?.close?.()]);
  }

  private async send(request: CoordinatorRequest, mayRenew = true): Promise<HttpResponse> {
    const { credentials } = this.options;
    const { user, traceparent } = this.origin;
    const token = await credentials?.token();
    // An older coordinator may have taken the address since the last reply. It has no such path.
    const needsOwners = user !== undefined && !hasScope(user, 'admin');
    const response = await this.pool.http.request({
      isAnswer: isLastingFault,
      ...request,
      path: needsOwners ? ON_BEHALF_PREFIX + request.path : request.path,
      timeoutMs: (request.timeoutMs ?? this.options.timeoutMs) + (request.holdMs ?? 0),
      headers: {
        ...request.headers,
        ...(user && { [ON_BEHALF_HEADER]: onBehalfOf(user) }),
        ...(traceparent && { traceparent }),
        ...(token !== undefined && { authorization: `Bearer ${token}` }),
      },
    });
    const apiLevel = apiLevelOf(response);
    // An error without the header may come from a proxy, and so says nothing about the coordinator.
    if (apiLevel > 0 || response.status < 300) this.pool.apiLevel = apiLevel;
    if (
      needsOwners &&
      apiLevel < OWNERS_LEVEL &&
      (apiLevel > 0 || response.status < 300 || response.status === 404)
    )
      throw cannotKeepOwnersApart(apiLevel);
    const isRefused = response.status === 401 || response.status === 403;
    if (!isRefused || !mayRenew || token === undefined || !credentials?.discard) return response;
    // A request with a refused token was not acted on, so even a write may be sent again.
    credentials.discard(token);
    return this.send(request, false);
  }
}
