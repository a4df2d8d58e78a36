import { LOCAL_USER } from '@quarterdeck/auth';
import { type ErrorBody, type TextSink, toAppError } from '@quarterdeck/base';
import {
  ATTENTION_URI,
  type AttentionItem,
  type AttentionList,
  type AttentionPage,
} from '../server/attention.js';
import type { Runtime } from '../server/runtime.js';

async function readAll<Services>(
  { resources }: Runtime<Services>,
  signal: AbortSignal,
): Promise<AttentionList | { error: ErrorBody }> {
  // An item that appears meanwhile shifts the pages, and would repeat another.
  const items = new Map<string, AttentionItem>();
  let problems: AttentionList['problems'];
  for (let offset: number | undefined = 0; offset !== undefined;) {
    const { envelope } = await resources.read(`${ATTENTION_URI}?offset=${offset}`, {
      principal: LOCAL_USER,
      signal,
    });
    if (envelope.error) return { error: envelope.error };
    const page = envelope.data as AttentionPage;
    for (const item of page.items) items.set(item.id, item);
    problems ??= page.problems;
    offset = page.next_offset;
  }
  return { items: [...items.values()], problems };
}

/** `--attention`: every page of the resource as `{items, problems}`, or else `{error}`. Gives the exit status. */
export async function printAttention<Services>(
  runtime: Runtime<Services>,
  stdout: TextSink,
  signal: AbortSignal,
): Promise<number> {
  const answer = await readAll(runtime, signal).catch((thrown: unknown) => {
    const error = toAppError(thrown);
    if (!error) throw thrown;
    return { error: error.toBody() };
  });
  stdout.write(`${JSON.stringify(answer)}\n`);
  await runtime.close();
  return 'error' in answer ? 1 : 0;
}
