export {
  acceptToken,
  acceptTokens,
  type Authenticate,
  authenticationFor,
  identify,
  NO_AUTHENTICATION,
} from './authenticate.js';
export { actingAs, ON_BEHALF_HEADER, ON_BEHALF_META, onBehalfOf } from './delegation.js';
export { TOKEN_DATABASE_SETTINGS } from './named/settings.js';
export {
  challengeFor,
  hostRulesFor,
  mcpResource,
  METADATA_PATH,
  type OAuth,
  OAUTH_SETTINGS,
  oauthFrom,
  resourceMetadata,
} from './oauth.js';
export {
  agentPrincipal,
  ANONYMOUS,
  BROWSER,
  LOCAL_USER,
  missingScope,
  OPERATOR,
  type Principal,
  TOKEN_HOLDER,
  UNNAMED_CALLERS,
  viewKeyOf,
  visibleOwner,
} from './principal.js';
export { type Access, hasScope, isScope, type Scope, scopeNameOf } from './scopes.js';
export { TENANT_SETTINGS } from './tenant.js';
export { hashOf, isSameToken, loadToken, newToken, TOKEN_SETTING } from './token.js';
export { accessController, watchAccess } from './watch.js';
