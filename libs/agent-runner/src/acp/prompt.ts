import type { TurnContext } from '../executor.js';

/** The blueprint's system prompt, and the form that the answer must have. */
export function instructionsFor({ blueprint }: Pick<TurnContext, 'blueprint'>): string {
  const schema = blueprint?.output_schema;
  const format =
    schema &&
    `A program reads your last message. It must be one JSON object, with no other text, that satisfies this JSON Schema:\n${JSON.stringify(schema)}`;
  return [blueprint?.system_prompt?.trim(), format].filter(Boolean).join('\n\n');
}

/** Further lines are indented and the closing tag is escaped, so that a value cannot pose as another input. */
function inputLine([key, value]: [string, unknown]): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return `${key}: ${text}`.replace(/\r\n|[\r\n]/g, '\n  ').replace(/<(?=\/inputs\s*>)/gi, '&lt;');
}

/** What the caller asks for: its `prompt`, or the parameters of the blueprint's own schema. */
export function requestFor(parameters: Record<string, unknown>): string {
  const { prompt, ...others } = parameters;
  if (typeof prompt === 'string' && Object.keys(others).length === 0) return prompt;
  return ['<inputs>', ...Object.entries(parameters).map(inputLine), '</inputs>'].join('\n');
}

/** The turn's request, after those of earlier turns that never reached the agent. */
export function requestWithBacklog({ parameters, undelivered_parameters = [] }: TurnContext['run']): string {
  const earlier = undelivered_parameters.map(
    (unsent) => `An earlier message, which did not reach you:\n${requestFor(unsent)}`,
  );
  const request = requestFor(parameters);
  return earlier.length === 0 ? request : [...earlier, `The current message:\n${request}`].join('\n\n');
}

/** @param instructions For an agent that has no system prompt of ours. */
export function promptText(request: string, instructions = ''): string {
  if (instructions) return `<instructions>\n${instructions}\n</instructions>\n\n${request}`;
  // Agents run such a prompt as a command of their own, which no policy sees.
  return /^\s*[/$]/.test(request) ? `Task:\n${request}` : request;
}

export function promptBlocks(
  request: string,
  { instructions, rights, briefing }: { instructions?: string; rights?: string; briefing?: string },
): { type: 'text'; text: string }[] {
  const texts = [
    ...(rights ? [`<permissions>\n${rights}\n</permissions>\n\n`] : []),
    ...(briefing ? [`<worktree>\n${briefing}\n</worktree>\n\n`] : []),
    promptText(request, instructions),
  ];
  return texts.map((text) => ({ type: 'text', text }));
}
