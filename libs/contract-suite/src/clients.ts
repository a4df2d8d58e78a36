import { createInterface } from 'node:readline';
import * as current from '@modelcontextprotocol/client';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { AjvJsonSchemaValidator as ValidatorV1 } from '@modelcontextprotocol/sdk/validation/ajv';
import { parseJson } from '@quarterdeck/base';
import type { Envelope, ToolListing } from '@quarterdeck/mcp-core';
import { type RunningBin, startBin } from '@quarterdeck/testing';
import { compileOnce } from './compile-once.js';
import { type Answer, checkReply } from './replies.js';

export interface ConnectOptions {
  env?: Record<string, string>;
  args?: string[];
  transport?: 'stdio' | 'http';
  /** The 1.x client speaks the older protocol; the 2.x client is pinned to the 2026-07-28 one. */
  client?: '1.x' | '2.x';
  /** Sent with every HTTP request. */
  headers?: Record<string, string>;
}

interface RequestOptions {
  signal?: AbortSignal;
  onprogress?: (progress: { progress: number; total?: number; message?: string }) => void;
}

export interface Session {
  /** The SDK's client, for what is not a tool. */
  client: ClientV1 | current.Client;
  tools: ToolListing[];
  call: (tool: string, args?: Record<string, unknown>, options?: RequestOptions) => Promise<Answer>;
  close: () => Promise<void>;
}

export interface Connection extends Session {
  server: RunningBin;
  /** Over HTTP, the endpoint and its token. */
  url?: string;
  token: string;
}

const TOKEN = 'bearer-token-of-the-tests';
const IDENTITY = { name: 'quarterdeck-tests', version: '1.0.0' };

/** Each SDK's own validator, shared by all clients of that SDK. */
function shared(validator: current.jsonSchemaValidator): current.jsonSchemaValidator {
  const getValidator = compileOnce((schema: current.JsonSchemaType) => validator.getValidator(schema));
  return { getValidator } as current.jsonSchemaValidator;
}
const VALIDATORS = {
  '1.x': shared(new ValidatorV1()),
  '2.x': shared(new AjvJsonSchemaValidator()),
};

/** The SDKs' own stdio transports hide the process, whose output and exit the tests want to see. */
function pipeTo({ child, exited }: RunningBin): current.Transport {
  const transport: current.Transport = {
    start() {
      createInterface(child.stdout).on('line', (line) =>
        transport.onmessage?.(parseJson(line) as current.JSONRPCMessage),
      );
      void exited.then(() => transport.onclose?.());
      return Promise.resolve();
    },
    send: (message) => Promise.resolve(void child.stdin.write(`${JSON.stringify(message)}\n`)),
    close: () => Promise.resolve(void child.stdin.end()),
  };
  return transport;
}

async function openSession(
  target: RunningBin | URL,
  { client: generation = '1.x', headers }: ConnectOptions,
): Promise<Session> {
  const requestInit = { headers };
  const jsonSchemaValidator = VALIDATORS[generation];
  let client: Session['client'];
  if (generation === '1.x') {
    client = new ClientV1(IDENTITY, { jsonSchemaValidator: jsonSchemaValidator });
    await client.connect(target instanceof URL ? new HttpV1(target, { requestInit }) : pipeTo(target));
  } else {
    client = new current.Client(IDENTITY, {
      jsonSchemaValidator,
      versionNegotiation: { mode: { pin: '2026-07-28' } },
    });
    await client.connect(
      target instanceof URL
        ? new current.StreamableHTTPClientTransport(target, { requestInit })
        : pipeTo(target),
    );
  }
  const tools = (await client.listTools()).tools as unknown as ToolListing[];
  return {
    client,
    tools,
    async call(name, args = {}, options) {
      const request = { name, arguments: args };
      const result = await (client instanceof ClientV1
        ? client.callTool(request, undefined, options)
        : client.callTool(request, options));
      const envelope = result.structuredContent as Envelope;
      if (result.isError !== (envelope.status === 'error'))
        throw new Error(`isError contradicts the status of ${name}.`);
      const [{ text }] = result.content as [{ text: string }];
      const unlisted = { name, outputSchema: { type: 'object' as const, properties: {} } };
      return checkReply(tools.find((tool) => tool.name === name) ?? unlisted, envelope, text);
    },
    close: () => client.close(),
  };
}

/** A real MCP client on a server that is already listening. */
export function connectTo(
  url: string,
  options: Pick<ConnectOptions, 'client' | 'headers'> = {},
): Promise<Session> {
  return openSession(new URL(url), options);
}

/** Starts a built bin and connects a real MCP client to it. Each reply is checked against its output schema. */
export async function connect(bin: string, options: ConnectOptions = {}): Promise<Connection> {
  const { env, args = [], transport = 'stdio' } = options;
  const isHttp = transport === 'http';
  const server = startBin(bin, isHttp ? ['--http', '--port', '0', ...args] : args, {
    MCP_AUTH_TOKEN: TOKEN,
    ...env,
  });
  const token = server.env.MCP_AUTH_TOKEN!;
  try {
    const url = isHttp ? String((await server.logLine('listening')).url) : undefined;
    const headers = { authorization: `Bearer ${token}`, ...options.headers };
    const session = await openSession(url ? new URL(url) : server, { ...options, headers });
    const close = async (): Promise<void> => {
      await session.close();
      await (isHttp ? server.stop() : server.exited);
    };
    return { ...session, server, url, token, close };
  } catch (error) {
    await server.stop('SIGKILL');
    throw error;
  }
}
