// What a server says about itself as an OAuth resource. Tokens are checked in jwt/, and we issue none.
import { type AppError, setting, type Settings } from '@quarterdeck/base';
import {
  ALLOWED_HOSTS_SETTING,
  type HostRules,
  isLoopback,
  type Network,
  networkFrom,
} from '@quarterdeck/http';
import { type Scope, scopeNameOf } from './scopes.js';

const SERVER_PLACEHOLDER = '{server}';
const SECURE_ADDRESS = 'an https:// address (http:// on loopback) with no password, query or fragment';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

export function isSecureAddress(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, hostname, username, password } = new URL(address);
  return !username && !password && (protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname)));
}

const isIdentifier = (address: string): boolean => isSecureAddress(address) && !/[?#"\\\s]/.test(address);

export const OAUTH_SETTINGS = {
  issuer: setting.custom(
    { name: 'OAUTH_ISSUER', description: 'The OAuth provider whose access tokens are accepted over HTTP.' },
    (text, { invalid }) => {
      if (isIdentifier(text)) return text;
      throw invalid(SECURE_ADDRESS);
    },
  ),
  publicUrl: setting.custom(
    {
      name: 'MCP_PUBLIC_URL',
      description:
        "The address that clients use, and so the audience of OAuth tokens. `{server}` stands for the server's name.",
    },
    (text, { invalid }) => {
      if (isIdentifier(text.replaceAll(SERVER_PLACEHOLDER, 'server'))) return text;
      throw invalid(SECURE_ADDRESS);
    },
  ),
};

export interface OAuth {
  issuer: string;
  /** This server's public address. */
  resource: URL;
  /** The spellings of that address which a token may have as its audience. */
  audiences: string[];
  /** What a client should ask for. */
  scopes: Scope[];
  network: Network;
}

/** What a server is as a resource. `path` completes a public address that has none. */
export interface ResourceFacts {
  name: string;
  path: '/mcp' | '';
  scopes: Scope[];
}

/** A client cannot always ask for more scopes later, so it is told of both at once. */
export function mcpResource(server: string): ResourceFacts {
  const name = scopeNameOf(server);
  return { name, path: '/mcp', scopes: [`${name}:read`, `${name}:write`] };
}

/** Undefined where OAuth is off. */
export function oauthFrom(settings: Settings, { name, path, scopes }: ResourceFacts): OAuth | undefined {
  const issuer = settings.get(OAUTH_SETTINGS.issuer);
  if (!issuer) return undefined;
  const given = settings.require(OAUTH_SETTINGS.publicUrl).replaceAll(SERVER_PLACEHOLDER, name);
  const resource = new URL(given);
  // One settings file may serve both the MCP servers and the page.
  if (!path) resource.pathname = resource.pathname.replace(/\/mcp\/?$/, '');
  else if (resource.pathname === '/') resource.pathname = path;
  const bare = resource.href.replace(/\/$/, '');
  return {
    issuer,
    resource,
    audiences: [...new Set([bare, `${bare}/`, given])],
    scopes,
    network: networkFrom(settings),
  };
}

/** The names that a server answers to. Its public address is one, without being listed. */
export const hostRulesFor = (settings: Settings, host: string, oauth: OAuth | undefined): HostRules => ({
  host,
  allowedHosts: [...settings.get(ALLOWED_HOSTS_SETTING), ...(oauth ? [oauth.resource.host] : [])],
});

/** The document of RFC 9728, by which a client finds the provider. */
export const resourceMetadata = ({ issuer, audiences, scopes }: OAuth): Record<string, unknown> => ({
  resource: audiences[0],
  authorization_servers: [issuer],
  scopes_supported: scopes,
  bearer_methods_supported: ['header'],
});

/** The `WWW-Authenticate` header for a refusal that another token would cure. Undefined for any other. */
export function challengeFor({ resource, scopes }: OAuth, { code, reason }: AppError): string | undefined {
  if (code !== 'authentication' && reason !== 'missing_scope') return undefined;
  const error = reason === 'missing_scope' ? 'insufficient_scope' : reason === 'invalid_token' && reason;
  const fields = [
    error && `error="${error}"`,
    // Some clients replace their scopes with these, so it names all and not only the missing one.
    `scope="${scopes.join(' ')}"`,
    `resource_metadata="${resource.origin}${METADATA_PATH}${resource.pathname.replace(/\/$/, '')}"`,
  ];
  return `Bearer ${fields.filter(Boolean).join(', ')}`;
}
