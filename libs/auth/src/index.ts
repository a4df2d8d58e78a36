export {
  acceptToken,
  type Authenticate,
  authenticationFor,
  identify,
  NO_AUTHENTICATION,
} from './authenticate.js';
export {
  type Access,
  agentPrincipal,
  ANONYMOUS,
  hasScope,
  LOCAL_USER,
  missingScope,
  type Principal,
  TOKEN_HOLDER,
} from './principal.js';
export { TENANT_SETTINGS } from './tenant.js';
export { isSameToken, loadToken, newToken, TOKEN_SETTING } from './token.js';
