import { type Envelope, MAX_REPLY_BYTES, type ToolListing } from '@quarterdeck/mcp-core';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { compileOnce } from './compile-once.js';

/** An envelope with its text block. */
export type Answer = Envelope & { text: string };

const ajv = new Ajv2020({ strict: false, validateFormats: false });
const validatorOf = compileOnce((schema: object) => ajv.compile(schema));

/** Throws unless a reply keeps the rules that hold for every tool. */
export function checkReply(
  tool: Pick<ToolListing, 'name' | 'outputSchema'>,
  envelope: Envelope,
  text: string,
): Answer {
  const json = JSON.stringify(envelope);
  const validate = validatorOf(tool.outputSchema);
  const isError = envelope.status === 'error';
  const faults = [
    !validate(JSON.parse(json)) && `breaks its output schema (${ajv.errorsText(validate.errors)})`,
    envelope.success === isError && 'has a success flag that contradicts its status',
    Boolean(envelope.error?.hint) !== isError && 'must carry an error with a hint exactly when it fails',
    !text.includes(envelope.message) && 'leaves its message out of the text',
    Math.max(Buffer.byteLength(json), Buffer.byteLength(text)) > MAX_REPLY_BYTES && 'is over 40 KB',
  ].filter(Boolean);
  if (faults.length > 0)
    throw new Error(`A reply of ${tool.name} ${faults.join(' and ')}: ${json.slice(0, 500)}`);
  return { ...(JSON.parse(json) as Envelope), text };
}
