import { AppError, maskUrlPasswords, unknownName } from '@quarterdeck/base';
import type { Parameter } from '@quarterdeck/coder-client';
import type { Conversation } from '../repositories/conversation.js';
import { isNamed, type Role } from '../repositories/project-repository.js';

interface ParameterRules {
  declared: Parameter[];
  role: Role | undefined;
  kind: Conversation['kind'];
}

const SEE_ROLES = 'list_agent_roles shows the parameters of a project.';

/** Coder fills in the prompt of a task. */
export function isRequired({ name, required }: Parameter, kind: Conversation['kind']): boolean {
  return required === true && !(kind === 'task' && name === 'AI Prompt');
}

function checkedValue(parameter: Parameter, given: unknown): string {
  const { name, type, options, validation_min: min = -Infinity, validation_max: max = Infinity } = parameter;
  const text = typeof given === 'string' ? given : JSON.stringify(given);
  const refuse = (expected: string): never => {
    // A long value is left out, since a cut could leave half a secret that no longer matches.
    const message = `The parameter "${name}" must be ${expected}${text.length <= 100 ? `, not "${text}"` : ''}.`;
    throw new AppError('invalid_input', maskUrlPasswords(message), { hint: SEE_ROLES });
  };
  if (options.length > 0 && type !== 'list(string)') {
    const option =
      options.find(({ value }) => value === text) ??
      options.find(({ name, value }) => isNamed(text, value, name));
    return option?.value ?? refuse(`one of ${options.map(({ value }) => value).join(', ')}`);
  }
  if (type === 'bool')
    return /^\s*(true|false)\s*$/i.test(text) ? text.trim().toLowerCase() : refuse('true or false');
  if (type !== 'number') return text;
  if (!/^\s*-?\d+(\.\d+)?\s*$/.test(text)) refuse('a number');
  if (Number(text) < min) refuse(`at least ${min}`);
  if (Number(text) > max) refuse(`at most ${max}`);
  return text.trim();
}

/**
 * The values to send, checked against the template. `isUsualSize` is false when a choice, number or
 * switch differs from its default, so that the template's listed cost may not hold.
 */
export function resolveParameters(
  given: Record<string, unknown>,
  { declared, role, kind }: ParameterRules,
): { parameters: { name: string; value: string }[]; isUsualSize: boolean } {
  const entries = Object.entries(given).filter(([, value]) => value !== null);
  const viaRole = 'Choose a role that sets them; list_agent_roles has the roles.';
  if (kind === 'task' && entries.length > 0) {
    throw new AppError('invalid_input', 'This Coder offers you only Tasks, and a task takes no parameters.', {
      hint: viaRole,
    });
  }
  // One parameter has several spellings. The last counts, so that an agent's own overrides a shared one.
  const chosen = new Map<Parameter, unknown>();
  for (const [wanted, raw] of entries) {
    const parameter =
      declared.find(({ name }) => name === wanted) ??
      declared.find(({ name, display_name }) => isNamed(wanted, name, display_name));
    if (!parameter)
      throw unknownName(
        'parameter',
        wanted,
        declared.map(({ name }) => name),
        SEE_ROLES,
      );
    chosen.set(parameter, raw);
  }
  const parameters = [...chosen].map(([parameter, raw]) => {
    const value = checkedValue(parameter, raw);
    // Coder would let the preset win, and say nothing.
    if ((role?.parameters.get(parameter.name) ?? value) !== value) {
      throw new AppError('invalid_input', `The role "${role?.name}" sets "${parameter.name}" itself.`, {
        hint: 'Leave the parameter out, or choose another role.',
      });
    }
    return { name: parameter.name, value };
  });

  const valueOf = ({ name }: Parameter): string | undefined =>
    parameters.find((entry) => entry.name === name)?.value ?? role?.parameters.get(name);
  const missing = declared.filter(
    (parameter) => isRequired(parameter, kind) && valueOf(parameter) === undefined,
  );
  if (missing.length > 0) {
    throw new AppError(
      'invalid_input',
      `The project requires the parameters: ${missing.map(({ name }) => name).join(', ')}.`,
      {
        hint:
          kind === 'task'
            ? `This Coder offers you only Tasks, and a task takes no parameters. ${viaRole}`
            : `Pass them in parameters. ${SEE_ROLES}`,
      },
    );
  }
  const isUsualSize = declared
    .filter(({ type, options }) => type !== 'string' || options.length > 0)
    .every((parameter) => (valueOf(parameter) ?? parameter.default_value) === parameter.default_value);
  return { parameters, isUsualSize };
}
