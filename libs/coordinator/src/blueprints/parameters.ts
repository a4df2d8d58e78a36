import { AppError, clip, messageOf } from '@quarterdeck/base';
import type { JsonObject } from '@quarterdeck/coordinator-protocol';
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';

/** The parameters of a resume, and of an autonomous agent that has no schema. */
export const PROMPT_SCHEMA: JsonObject = {
  type: 'object',
  required: ['prompt'],
  properties: { prompt: { type: 'string', minLength: 1 } },
  additionalProperties: false,
};

const MAX_COMPILED = 200;
const MAX_ERRORS = 20;
/** An error quotes the caller's keys, which may be of any length. */
const MAX_ERROR_LENGTH = 500;
const PARAMETERS_MISMATCH = "Parameters do not match agent's parameters_schema";
const compiled = new Map<string, ValidateFunction>();
let ajv: Ajv | undefined;

/** Compiling takes milliseconds, and blueprints are read afresh for each run, so the cache goes by content. */
function validatorOf(schema: JsonObject): ValidateFunction {
  const key = JSON.stringify(schema);
  const known = compiled.get(key);
  if (known) return known;
  if (!ajv || compiled.size >= MAX_COMPILED) {
    compiled.clear();
    ajv = new Ajv({ allErrors: true, strict: false, validateFormats: false, addUsedSchema: false });
  }
  // Every schema is read as draft 7, whichever it declares.
  const validate = ajv.compile({ ...schema, $schema: undefined, $async: false });
  compiled.set(key, validate);
  return validate;
}

/** Why this is no usable JSON Schema, if it is not. */
export function schemaProblem(schema: JsonObject): string | undefined {
  try {
    validatorOf(schema);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** A runner is more lenient with an `output_schema`, and gets it only once its placeholders are filled. */
export function outputSchemaProblem(schema: JsonObject): string | undefined {
  if (JSON.stringify(schema).includes('${') || !schemaProblem(schema)) return undefined;
  try {
    new Ajv({ strict: false, validateSchema: false, logger: false }).compile(schema);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export function checkParameters(parameters: JsonObject, schema: JsonObject, agentName: string): void {
  const problem = schemaProblem(schema);
  if (problem) {
    throw new AppError(
      'not_configured',
      `The parameters_schema of "${agentName}" cannot be used: ${problem}`,
      {
        hint: 'Correct it where the agent is defined.',
        reason: 'broken_blueprint',
      },
    );
  }
  const validate = validatorOf(schema);
  if (validate(parameters)) return;
  const errors = (validate.errors ?? []).slice(0, MAX_ERRORS).map(describe);
  const faults = errors.map(({ path, message }) => `${path}: ${message}`);
  throw new AppError('invalid_input', [PARAMETERS_MISMATCH, ...faults].join('; '), {
    hint: `Pass parameters that fit ${clip(JSON.stringify(schema), 4000)}`,
    reason: 'parameter_validation_failed',
    details: {
      message: PARAMETERS_MISMATCH,
      agent_name: agentName,
      validation_errors: errors,
      parameters_schema: schema,
    },
  });
}

function describe({
  instancePath,
  schemaPath,
  message = 'is not valid',
  params,
}: ErrorObject): Record<'path' | 'message' | 'schema_path', string> {
  const steps = instancePath.split('/').slice(1);
  const detail: unknown = params.additionalProperty ?? params.allowedValues;
  return {
    path: clip(
      `$${steps.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${key}`)).join('')}`,
      MAX_ERROR_LENGTH,
    ),
    message: detail === undefined ? message : clip(`${message}: ${JSON.stringify(detail)}`, MAX_ERROR_LENGTH),
    schema_path: schemaPath.replace(/^#\//, ''),
  };
}
