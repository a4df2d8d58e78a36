import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { JWTPayload } from 'jose';
import type { ClientMetadata } from 'oidc-provider';

interface TestProvider {
  issuer: string;
  /** Does at an authorization address what a person would: signs in and agrees. Returns the callback's address. */
  signIn(address: URL | string, user: string): Promise<URL>;
  /** An access token with the provider's signature, for claims that no flow would give. It lasts an hour. */
  mint(claims: JWTPayload): Promise<string>;
  close(): Promise<void>;
}

interface ProviderOptions {
  /** Registered ahead. Other clients register themselves. */
  clients?: ClientMetadata[];
  /** Which of the scopes that a client asks for the user is granted. By default all but `admin`. */
  mayHave?: (user: string, scope: string) => boolean;
  accessTokenSeconds?: number;
}

const SCOPES = ['', 'todo:', 'supervisord:', 'coder-fleet:', 'orchestrator:', 'sample:']
  .flatMap((server) => [`${server}read`, `${server}write`])
  .concat('runner', 'admin');

async function signInAt(issuer: string, address: URL | string, user: string): Promise<URL> {
  const cookies = new Map<string, string>();
  const send = async (url: URL, form?: Record<string, string>): Promise<Response> => {
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
      ...(form && { method: 'POST', body: new URLSearchParams(form) }),
    });
    for (const cookie of response.headers.getSetCookie()) {
      const [, name = '', value = ''] = /^([^=]+)=([^;]*)/.exec(cookie) ?? [];
      cookies.set(name, value);
    }
    return response;
  };
  let url = new URL(address);
  while (url.origin === issuer) {
    let response = await send(url);
    if (response.status === 200) response = await send(url, { login: user });
    const next = response.headers.get('location');
    if (!next) throw new Error(`The provider answered ${response.status}: ${await response.text()}`);
    url = new URL(next, url);
  }
  return url;
}

/** The real oidc-provider on loopback. Its own sign-in page loads a web font, so a form with one field replaces it. */
export async function startOAuthProvider({
  clients = [],
  mayHave = (_, scope) => scope !== 'admin',
  accessTokenSeconds = 3600,
}: ProviderOptions = {}): Promise<TestProvider> {
  const [{ default: Provider }, { SignJWT }] = await Promise.all([import('oidc-provider'), import('jose')]);
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const provider = new Provider(issuer, {
    clients,
    jwks: { keys: [{ ...privateKey.export({ format: 'jwk' }), kid: 'test' }] },
    cookies: { keys: [randomBytes(16).toString('hex')] },
    scopes: ['openid', 'offline_access', ...SCOPES],
    ttl: { AccessToken: accessTokenSeconds, Grant: 3600, IdToken: 3600, Interaction: 600, Session: 3600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        enabled: true,
        useGrantedResource: () => true,
        getResourceServerInfo: (_, audience) => ({
          audience,
          scope: SCOPES.join(' '),
          accessTokenFormat: 'jwt',
          jwt: { sign: { alg: 'RS256' } },
        }),
      },
    },
  });
  provider.use(async (context, next) => {
    if (!context.path.startsWith('/interaction/')) return void (await next());
    const { params } = await provider.interactionDetails(context.req, context.res);
    if (context.method === 'GET') {
      context.body =
        '<form method="post"><input name="login" aria-label="Login"><button>Sign in</button><button name="refuse" value="yes">Refuse</button></form>';
      return;
    }
    const form = new URLSearchParams((await context.req.toArray()).join(''));
    if (form.has('refuse'))
      return context.redirect(
        await provider.interactionResult(context.req, context.res, { error: 'access_denied' }),
      );
    const user = form.get('login') ?? '';
    const grant = new provider.Grant({ accountId: user, clientId: String(params.client_id) });
    const asked = typeof params.scope === 'string' ? params.scope.split(' ') : [];
    grant.addOIDCScope(asked.join(' '));
    if (typeof params.resource === 'string') {
      for (const scope of asked.filter((each) => SCOPES.includes(each)))
        grant[mayHave(user, scope) ? 'addResourceScope' : 'rejectResourceScope'](params.resource, scope);
    }
    const result = { login: { accountId: user }, consent: { grantId: await grant.save() } };
    context.redirect(await provider.interactionResult(context.req, context.res, result));
  });
  const handle = provider.callback();
  server.on('request', (request, response) => void handle(request, response));
  return {
    issuer,
    signIn: (address, user) => signInAt(issuer, address, user),
    mint: (claims) =>
      new SignJWT({ iss: issuer, exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
        .setProtectedHeader({ alg: 'RS256', kid: 'test', typ: 'at+jwt' })
        .sign(privateKey),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
