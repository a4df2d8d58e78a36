// An entry of its own, so that a server can list its tools without building the client's schemas.
export { CoderError, hasStatus, isUncertain, unlessStatus } from './errors.js';

/** Coder's rule for the names of workspaces and tasks. */
export function isValidName(name: string): boolean {
  return name.length <= 32 && /^[a-z0-9]+(-[a-z0-9]+)*$/i.test(name) && name !== 'new' && name !== 'create';
}
