import {
  agentPrincipal,
  ANONYMOUS,
  BROWSER,
  LOCAL_USER,
  type Principal,
  TOKEN_HOLDER,
} from './src/principal.js';
import { hasScope, type Scope } from './src/scopes.js';

const NEEDS: [scope: Scope, neededBy: string][] = [
  ['SERVER:read', "That server's reading tools, resources and metrics"],
  ['SERVER:write', "That server's other tools, and the assistant's chat"],
  ['read', "The assistant's metrics"],
  ['runner', "A runner's routes at the coordinator"],
  ['admin', "Everyone's data and approvals, the rules' firings, and acting for another user"],
];
const SCOPES: Scope[] = ['SERVER:read', 'SERVER:write', 'read', 'write', 'runner', 'admin'];

const CALLERS: [who: string, Principal][] = [
  ['Stdio or the terminal', LOCAL_USER],
  ['The shared token', TOKEN_HOLDER],
  ["A browser with the assistant's link or the shared token", BROWSER],
  ['Anyone, under `--no-auth`', ANONYMOUS],
  ["An agent with its run's token, on its own descendants", agentPrincipal('ID', '')],
];

const listed = (names: readonly string[]): string => names.map((name) => `\`${name}\``).join(', ');

export default [
  {
    file: 'access.md',
    title: 'Scopes and callers',
    sections: [
      {
        heading: 'Scopes',
        intro:
          "`SERVER` is a server's name without `-mcp`, such as `todo`. An OAuth token has those in its `scope` or `scp`.",
        table: {
          headings: ['To use', 'A token needs one of'],
          rows: NEEDS.map(([needed, use]) => [
            use,
            listed(SCOPES.filter((scope) => hasScope({ scopes: [scope] }, needed))),
          ]),
        },
      },
      {
        heading: 'Callers',
        intro:
          "A named token is audited by its name, an OAuth token as `oauth:SUBJECT` and an Auth0 token as `jwt:SUBJECT`. A service that acts for a user is the line's `via`.",
        table: {
          headings: ['Who', '`caller` in the audit', 'Scopes'],
          rows: CALLERS.map(([who, { name, scopes }]) => [who, listed([name]), listed(scopes)]),
        },
      },
    ],
  },
];
