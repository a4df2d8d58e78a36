import { isSecretName } from '@quarterdeck/base';
import { passwordsIn } from '../agents/environment.js';

/** These name folders and sockets that a sandbox does not have. */
const OUTSIDE =
  /^(?:XDG_\w+|SSH_\w+|DBUS_\w+|GPG_\w+|(?:WAYLAND_)?DISPLAY|XAUTHORITY|TMUX|TE?MP|GIT_CONFIG_GLOBAL|npm_config_(?:cache|userconfig|globalconfig)|(?:https?|all|no)_proxy)$/i;

/** What a sandbox inherits. A key reaches it only through its agent's preset or profile. */
export function withoutOutside(env: Record<string, string>): Record<string, string> {
  const isKept = ([name, value]: [string, string]): boolean =>
    !OUTSIDE.test(name) &&
    // git refuses to start if one of its numbered settings is missing.
    (/^GIT_CONFIG_KEY_/.test(name) || (!isSecretName(name) && passwordsIn(value).length === 0));
  return Object.fromEntries(Object.entries(env).filter(isKept));
}

/** Loopback is left out, as the sandbox has one of its own on which the allowed ports answer. */
export function proxyVariables(port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const variables = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: 'localhost,127.0.0.1,::1' };
  const lowerCase = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value] as const);
  return { ...variables, ...Object.fromEntries(lowerCase), NODE_USE_ENV_PROXY: '1' };
}
