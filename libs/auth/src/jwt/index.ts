// An entry of its own, so that jose is loaded only where JWTs are accepted.
export { jwtVerifier } from './auth0.js';
export { findKeys, oauthVerifier } from './oauth.js';
