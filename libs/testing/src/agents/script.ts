import type { Answer, ModelMessage, ModelReply, ToolCall } from './model.js';

interface McpCall {
  /** The blueprint's name for the server. */
  server: string;
  tool: string;
  args?: Record<string, unknown>;
}

interface Question {
  ask: string;
  options: [string, string, ...string[]];
  /** Codex can ask and work on. The answer then comes as a user's message. */
  inBackground?: boolean;
}

/** One answer of the model, the same for every agent. Give paths in full. */
type Action =
  | { say: string }
  | { write: string; content: string }
  | { read: string }
  /** `escalate` makes Codex ask to leave its sandbox. The others have none. */
  | { run: string; escalate?: boolean }
  | McpCall
  | Question
  /** An HTTP status, for every retry too. */
  | { fail: number; message?: string }
  | { hang: true };

interface History {
  /** The text of each tool result since the script began. */
  results: string[];
  /** The whole conversation, earlier turns included. */
  messages: ModelMessage[];
}

export type Step = Action | ((history: History) => Action);

/** How one agent's model does each thing. `offered` are the tools in its request. */
export interface AgentTools {
  write(file: string, content: string): ToolCall;
  read(file: string): ToolCall;
  run(command: string, escalate: boolean): ToolCall;
  mcp(call: Required<McpCall>, offered: string[]): ToolCall;
  ask(question: Question, offered: string[]): ToolCall;
}

/** The offered tool whose name matches. If there is none, the turn fails and says so. */
export function offeredTool(offered: string[], name: RegExp): string {
  const tool = offered.find((each) => name.test(each));
  if (!tool) throw new Error(`No tool matches ${name.source} among: ${offered.join(', ')}`);
  return tool;
}

/** The shape that the agents' tools for questions share. */
export const formOf = ({ ask, options }: Question): object => ({
  question: ask,
  header: 'Question',
  options: options.map((label) => ({ label, description: `Take ${label}` })),
});

/** Matches an MCP tool's name also where its server has an alias, which begins with the server's name. */
export const mcpToolName = (prefix: string, { server, tool }: McpCall): RegExp =>
  new RegExp(`^${prefix}${server}.*_${tool}$`.replaceAll('-', '[-_]'));

function replyFor(action: Action, tools: AgentTools, offered: string[]): ModelReply | Promise<never> {
  if ('say' in action) return action.say;
  if ('write' in action) return tools.write(action.write, action.content);
  if ('read' in action) return tools.read(action.read);
  if ('run' in action) return tools.run(action.run, action.escalate ?? false);
  if ('server' in action) return tools.mcp({ args: {}, ...action }, offered);
  if ('ask' in action) return tools.ask(action, offered);
  if ('fail' in action) return { status: action.fail, message: action.message ?? 'The script fails here.' };
  return new Promise<never>(() => undefined);
}

const MARKER = /Follow script (\d+)\./g;

const markerIn = ({ kind, text }: ModelMessage): string | undefined =>
  kind === 'user' ? [...text.matchAll(MARKER)].at(-1)?.[1] : undefined;

/** Replays what the model has answered since `start`, to find what comes next. */
function nextAction(steps: Step[], messages: ModelMessage[], start: number): Action {
  const actionAt = (index: number, end: number): Action => {
    const step = steps[index] ?? { say: 'The script has ended.' };
    if (typeof step !== 'function') return step;
    const results = messages.slice(start, end).filter(({ kind }) => kind === 'result');
    return step({ results: results.map(({ text }) => text), messages: messages.slice(0, end) });
  };
  let index = 0;
  messages.forEach(({ kind, text }, place) => {
    if (place < start) return;
    if (kind === 'call') index += 1;
    if (kind !== 'model') return;
    // Agents put words of their own into the model's mouth, as after an interruption.
    const action = actionAt(index, place);
    if ('say' in action && action.say.trim() === text.trim()) index += 1;
  });
  return actionAt(index, messages.length);
}

/**
 * A model that follows scripts and keeps no state, so that parent and child can share it.
 * The newest prompt that names a script picks it. Any other message leaves it at its step.
 */
export function scriptFollower(tools: AgentTools): { script: (...steps: Step[]) => string; answer: Answer } {
  const scripts: Step[][] = [];
  return {
    script: (...steps) => `Follow script ${scripts.push(steps) - 1}.`,
    answer({ messages, tools: offered }) {
      const markers = messages.map(markerIn);
      const start = markers.findLastIndex((marker) => marker !== undefined);
      const steps = scripts[Number(markers[start])];
      if (!steps) throw new Error('No prompt names a script. Use what `script` returns as the prompt.');
      return replyFor(nextAction(steps, messages, start), tools, offered);
    },
  };
}
