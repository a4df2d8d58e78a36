import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import { http, HttpResponse } from 'msw';
import { serveHandlers } from './loopback.js';
import { temporaryFolder } from './workspace.js';

const MODEL = 'gemini-2.5-flash';

interface Part {
  text?: string;
  functionCall?: { name: string; args: Record<string, unknown> };
  functionResponse?: { name: string; response: unknown };
}

interface RequestBody {
  contents: { role: 'user' | 'model'; parts: Part[] }[];
  tools?: { functionDeclarations?: { name: string }[] }[];
}

/** One part of the conversation. The `text` of a tool's call or result is JSON. */
interface ModelMessage {
  kind: 'user' | 'model' | 'call' | 'result';
  text: string;
  tool?: string;
}

/** What the CLI shows its model. */
export interface ModelRequest {
  messages: ModelMessage[];
  last: ModelMessage;
  /** An MCP server's tools are named `mcp_<server>_<tool>`. */
  tools: string[];
}

/** Text ends the turn. */
export type ModelReply = string | { tool: string; args: Record<string, unknown> };

export interface ScriptedGemini {
  /** The real Gemini CLI. Add `--acp`, or `-p PROMPT`. */
  command: [string, ...string[]];
  /** Besides PATH, all that it needs: a home folder of its own, a dummy key and the model's address. */
  env: Record<string, string> & { HOME: string };
  /** Every request so far. */
  requests: ModelRequest[];
  close(): Promise<void>;
}

function messageOf(
  role: 'user' | 'model',
  { text = '', functionCall, functionResponse }: Part,
): ModelMessage {
  if (functionCall) return { kind: 'call', tool: functionCall.name, text: JSON.stringify(functionCall.args) };
  if (!functionResponse) return { kind: role, text };
  return { kind: 'result', tool: functionResponse.name, text: JSON.stringify(functionResponse.response) };
}

function readRequest({ contents, tools = [] }: RequestBody): ModelRequest {
  const messages = contents.flatMap(({ role, parts }) => parts.map((part) => messageOf(role, part)));
  return {
    messages,
    last: messages.at(-1) ?? { kind: 'user', text: '' },
    tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
  };
}

function streamOf(reply: ModelReply): Response {
  const part: Part =
    typeof reply === 'string' ? { text: reply } : { functionCall: { name: reply.tool, args: reply.args } };
  const chunk = {
    candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
  };
  return new HttpResponse(`data: ${JSON.stringify(chunk)}\n\n`, {
    headers: { 'content-type': 'text/event-stream' },
  });
}

/** A home folder in which the CLI uses a key and reports to nobody. */
function quietHome(): string {
  const home = temporaryFolder();
  const settings = {
    security: { auth: { selectedType: 'gemini-api-key' } },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  };
  fs.mkdirSync(path.join(home, '.gemini'));
  fs.writeFileSync(path.join(home, '.gemini/settings.json'), JSON.stringify(settings));
  return home;
}

/**
 * Serves a model for the real Gemini CLI on loopback. Each answer costs 100 input and 10 output tokens.
 * Several agents may share it, so `answer` should go by what a request says, not by its order.
 */
export async function startScriptedGemini(
  answer: (request: ModelRequest) => ModelReply | Promise<ModelReply>,
): Promise<ScriptedGemini> {
  const requests: ModelRequest[] = [];
  const server = await serveHandlers(
    http.post(/:streamGenerateContent/, async ({ request }) => {
      const asked = readRequest((await request.json()) as RequestBody);
      requests.push(asked);
      try {
        return streamOf(await answer(asked));
      } catch (error) {
        // The CLI would retry a 500 for minutes.
        return HttpResponse.json({ error: { code: 400, message: String(error) } }, { status: 400 });
      }
    }),
  );
  return {
    // By its path, since a `gemini` on PATH may be any version.
    command: [path.join(packageInfo().root, '.tools/bin/gemini'), '-m', MODEL],
    env: {
      HOME: quietHome(),
      GEMINI_API_KEY: 'dummy-key',
      GOOGLE_GEMINI_BASE_URL: server.url,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
    },
    requests,
    close: () => server.close(),
  };
}
