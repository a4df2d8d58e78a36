import { AppError, isAppError, isRecord, MAX_VALUE_DEPTH, messageOf, readJson } from '@quarterdeck/base';
import { Ajv, type ValidateFunction } from 'ajv';

type Reading = { data: Record<string, unknown> } | { problem: string };

/** Models put JSON in a fence, or between sentences, even when told not to. */
function objectsIn(text: string): { objects: Record<string, unknown>[]; isTooDeep: boolean } {
  let isTooDeep = false;
  const parse = (candidate: string): unknown => {
    try {
      return readJson(candidate, 'The answer', MAX_VALUE_DEPTH);
    } catch (error) {
      isTooDeep ||= isAppError(error) && error.reason === 'too_deep';
      return undefined;
    }
  };
  const fenced = [...text.matchAll(/^```\w*\s*\n(.*?)^```/gms)].map((match) => match[1] ?? '').reverse();
  const braced = text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1);
  const whole = parse(text);
  const objects = (whole === undefined ? [...fenced, braced].map(parse) : [whole]).filter(isRecord);
  return { objects, isTooDeep };
}

/** Makes a reader of answers that must satisfy a blueprint's `output_schema`. */
export function answerReader(schema: Record<string, unknown>): (text: string) => Reading {
  const ajv = new Ajv({ strict: false, allErrors: true, validateSchema: false, logger: false });
  let validate: ValidateFunction;
  try {
    validate = ajv.compile(schema);
  } catch (error) {
    throw new AppError(
      'not_configured',
      `The blueprint's output_schema cannot be used: ${messageOf(error)}.`,
      { hint: 'Correct it.' },
    );
  }
  return (text) => {
    const { objects: candidates, isTooDeep } = objectsIn(text);
    const data = candidates.find((candidate) => validate(candidate));
    if (data) return { data };
    if (candidates.length === 0)
      return {
        problem: isTooDeep
          ? `it is nested more than ${MAX_VALUE_DEPTH} levels deep`
          : 'it holds no JSON object',
      };
    validate(candidates[0]);
    return { problem: ajv.errorsText(validate.errors?.slice(0, 10), { dataVar: 'answer' }) };
  };
}
