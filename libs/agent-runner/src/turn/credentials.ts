import { isSecretName } from '@quarterdeck/base';
import type { McpServer } from '../executor.js';

type Named = [name: string, value: string];

/** A shorter value could be an ordinary word, which must survive in an agent's answer. */
export const isLong = (value: string): boolean => value.length >= 16;

/** The values named like keys anywhere in the servers' entries, without a scheme such as `Bearer`. */
export function credentialsOf(servers: McpServer[]): string[] {
  return servers
    .flatMap(namedValuesOf)
    .filter(([name]) => isSecretName(name) || name.toLowerCase() === 'key')
    .map(([, value]) => value.replace(/^(?:bearer|basic|token) +/i, ''));
}

function namedValuesOf(server: McpServer): Named[] {
  if ('url' in server) return [...Object.entries(server.headers), ...inQuery(server.url)];
  const { args, env } = server;
  return [
    ...Object.entries(env),
    ...[...args, ...Object.values(env)].flatMap(inQuery),
    ...args.flatMap((arg, index) => inArgument(arg, args[index + 1])),
  ];
}

function inQuery(text: string): Named[] {
  return [...text.matchAll(/[?&]([\w.-]+)=([^&#]+)/g)].map(([, name = '', value = '']) => [name, value]);
}

/** Reads `--token X`, `--token=X`, `TOKEN=X` and `Authorization: X`, the last two also after `--flag=`. */
function inArgument(arg: string, next: string | undefined): Named[] {
  if (/^-[\w-]+$/.test(arg)) return next === undefined || next.startsWith('--') ? [] : [[arg, next]];
  return [/^([\w-]+)[=:] *(.+)/, /^-[\w-]+=([\w-]+)[=:] *(.+)/].flatMap((shape): Named[] => {
    const [, name, value] = shape.exec(arg) ?? [];
    return name && value ? [[name, value]] : [];
  });
}
