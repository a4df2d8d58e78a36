import { isRecord, messageOf, parseJson } from '@quarterdeck/base';
import { Ajv, type ValidateFunction } from 'ajv';
import { TurnFailure } from './failure.js';

type Reading = { data: Record<string, unknown> } | { problem: string };

/** Models put JSON in a fence, or between sentences, even when told not to. */
function objectsIn(text: string): Record<string, unknown>[] {
  const fenced = [...text.matchAll(/^```\w*\s*\n(.*?)^```/gms)].map((match) => match[1] ?? '').reverse();
  const braced = text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1);
  const whole = parseJson(text);
  return (whole === undefined ? [...fenced, braced].map(parseJson) : [whole]).filter(isRecord);
}

/** Makes a reader of answers that must satisfy a blueprint's `output_schema`. */
export function answerReader(schema: Record<string, unknown>): (text: string) => Reading {
  const ajv = new Ajv({ strict: false, allErrors: true, validateSchema: false, logger: false });
  let validate: ValidateFunction;
  try {
    validate = ajv.compile(schema);
  } catch (error) {
    throw new TurnFailure(`The blueprint's output_schema cannot be used: ${messageOf(error)}. Correct it.`);
  }
  return (text) => {
    const candidates = objectsIn(text);
    const data = candidates.find((candidate) => validate(candidate));
    if (data) return { data };
    if (candidates.length === 0) return { problem: 'it holds no JSON object' };
    validate(candidates[0]);
    return { problem: ajv.errorsText(validate.errors?.slice(0, 10), { dataVar: 'answer' }) };
  };
}
