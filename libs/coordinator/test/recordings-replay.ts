import fs from 'node:fs';
import path from 'node:path';
import { isRecord } from '@quarterdeck/base';
import { expect, onTestFinished } from 'vitest';
import type { Api } from './harness.js';

export interface StreamMessage {
  id: string;
  event: string;
  data: unknown;
}

export interface Exchange {
  /** The file's number and the step's name, with `#2` for a name's second use: `04 clean up #2`. */
  label: string;
  request: { method: string; path: string; body?: unknown };
  response: { status: number; body?: unknown; events?: StreamMessage[] };
}

export function readExchanges(folder: string, number: string): Exchange[] {
  const file = fs.readdirSync(folder).find((name) => name.startsWith(`${number}-`))!;
  const steps = JSON.parse(fs.readFileSync(path.join(folder, file), 'utf8')) as (Exchange & {
    name: string;
  })[];
  return steps.map((step, index) => {
    const uses = steps.slice(0, index + 1).filter(({ name }) => name === step.name).length;
    return { ...step, label: `${number} ${step.name}${uses > 1 ? ` #${uses}` : ''}` };
  });
}

const ID = /\b(run|ses)_[0-9a-f]{12}\b/g;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+(Z|\+00:00)?$/;
const STREAM_ID = /^\d+-([a-z]{3})-\d{3}$/;
/** Sentences for people, which we word ourselves. */
const WORDING = ['message', 'msg', 'expected'];
const MEASURED = ['id', 'seconds_since_heartbeat'];

/** Sends recorded requests with our ids in place of the recorded ones. */
export class Replay {
  private readonly ids = new Map<string, string>();

  constructor(private readonly api: Api) {}

  async send({ request, response }: Exchange): Promise<{ status: number; body: unknown }> {
    const sent: unknown = request.body && JSON.parse(this.translate(JSON.stringify(request.body)));
    const { status, body } = await this.api.call<unknown>(request.method, this.translate(request.path), sent);
    // An id is paired where it first appears: in the reply to a start, or in the claim of a callback.
    const [recorded, ours] = [response.body, body].map((reply) =>
      isRecord(reply) ? (reply.run ?? reply) : {},
    );
    for (const key of ['run_id', 'session_id']) {
      const [theirId, ourId] = [recorded, ours].map((reply) => (isRecord(reply) ? reply[key] : undefined));
      if (typeof theirId === 'string' && typeof ourId === 'string' && !this.ids.has(theirId))
        this.ids.set(theirId, ourId);
    }
    return { status, body };
  }

  /** Matches a reply that has every recorded field with the recorded value, but for times and wording. */
  matcher(recorded: unknown, key = ''): unknown {
    if (Array.isArray(recorded)) return recorded.map((item) => this.matcher(item));
    if (isRecord(recorded)) {
      const fields = Object.entries(recorded).map(
        ([name, value]) => [name, this.matcher(value, name)] as const,
      );
      return Object.fromEntries(fields);
    }
    if (typeof recorded === 'number' && MEASURED.includes(key)) return expect.any(Number);
    if (typeof recorded !== 'string') return recorded;
    if (TIME.test(recorded)) return expect.stringMatching(TIME);
    if (STREAM_ID.test(recorded))
      return expect.stringMatching(recorded.replace(STREAM_ID, '^\\d+-$1-\\d{3}$'));
    if (WORDING.includes(key) && recorded.includes(' ')) return expect.stringMatching(/\S/);
    // Of a callback's prompt the element is the contract, and the sentence after it is wording.
    const element = /^<agent-callback.*<\/agent-callback>/s.exec(recorded)?.[0];
    return element ? expect.stringContaining(this.translate(element)) : this.translate(recorded);
  }

  private translate(text: string): string {
    return text.replace(ID, (id) => this.ids.get(id) ?? id);
  }
}

/** Opens the event stream. The function that it gives reads the next message. */
export async function openStream(url: string): Promise<() => Promise<StreamMessage>> {
  const { body } = await fetch(url);
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  onTestFinished(() => reader.cancel());
  let text = '';
  return async function next(): Promise<StreamMessage> {
    while (!text.includes('\n\n')) {
      const { value, done } = await reader.read();
      if (done) throw new Error('The event stream ended.');
      text += value;
    }
    const [block = '', ...rest] = text.split('\n\n');
    text = rest.join('\n\n');
    const field = (name: string): string => new RegExp(`^${name}: (.*)$`, 'm').exec(block)?.[1] ?? '';
    return field('event')
      ? { id: field('id'), event: field('event'), data: JSON.parse(field('data')) }
      : next();
  };
}
