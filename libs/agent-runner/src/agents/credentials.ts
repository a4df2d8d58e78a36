import { isSecretName, type Settings } from '@quarterdeck/base';
import { PRESETS } from '../presets/index.js';
import { inheritedEnvironment, isWithheldName, passwordsIn } from './environment.js';
import { configuredAgents, type ConfiguredAgent } from './profiles.js';

/** Narrower than all secrets: terminals and editors export tokens that differ for every window. */
const API_KEY = /(?:API_?KEY|ACCESS_KEY)$/i;
const JSON_FIELD = /"([\w-]+)"\s*:\s*"(?:Bearer )?([^"\\{]+)"/g;

/** The variables that decide on whose account the configured agents work, with a value or without. */
export function accountVariables(settings: Settings): string[] {
  const ofAnyPreset = PRESETS.flatMap(({ keys }) => keys).filter((name) => !isWithheldName(name));
  const inherited = Object.keys(inheritedEnvironment(settings)).filter((name) => API_KEY.test(name));
  const ofOthers = (name: string): boolean => PRESETS.some(({ keys }) => keys.includes(name));
  const names = configuredAgents(settings).flatMap(({ preset, takes, env }) => {
    // A program that we do not know may read any key that it inherits.
    const mayRead = preset ? inherited.filter((name) => !ofOthers(name)) : [...inherited, ...ofAnyPreset];
    return [...takes, ...mayRead.filter((name) => !(name in env))];
  });
  return [...new Set(names)];
}

/** What to mask of an agent's variables: its keys, and the credentials inside an address or a JSON value. */
export function secretsOf({ env, preset }: ConfiguredAgent): string[] {
  const keys = PRESETS.find(({ name }) => name === preset)?.keys ?? [];
  return Object.entries(env).flatMap(([name, value]) => [
    ...(keys.includes(name) || (isSecretName(name) && value.length >= 16) ? [value] : []),
    ...passwordsIn(value),
    ...[...value.matchAll(JSON_FIELD)].flatMap(([, field = '', text = '']) =>
      isSecretName(field) ? text : [],
    ),
  ]);
}
