import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import {
  type Access,
  hasScope,
  missingScope,
  ON_BEHALF_META,
  onBehalfOf,
  type Principal,
  type Scope,
  scopeNameOf,
} from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';

/** Who may use a server, by what it announced on one connection. Without one, only its name is known. */
export class ServerAccess {
  readonly scopeName: string;
  /** Whether it applies the rights of the user whom a call names. Undefined until it has been reached. */
  private readonly keepsPeopleApart: boolean | undefined;

  constructor(
    private readonly name: string,
    client?: Client,
  ) {
    this.keepsPeopleApart =
      client && client.getServerCapabilities()?.experimental?.[ON_BEHALF_META] !== undefined;
    // Such a server checks scopes by its own name, whatever it was attached as.
    const ownName = this.keepsPeopleApart ? client?.getServerVersion()?.name : undefined;
    this.scopeName = scopeNameOf(ownName ?? name);
  }

  scopeFor(access: Access): Scope {
    return `${this.scopeName}:${access}`;
  }

  /** A tool that is not known to be read-only counts as a change. */
  missingScope(tool: Pick<Tool, 'annotations'>, principal: Principal): AppError | undefined {
    return missingScope(principal, this.scopeFor(tool.annotations?.readOnlyHint ? 'read' : 'write'));
  }

  /** Why the user may use nothing of this server, whatever their scope for it. */
  adminsOnly(principal: Principal): AppError | undefined {
    if (this.keepsPeopleApart !== false || hasScope(principal, 'admin')) return undefined;
    return new AppError(
      'forbidden',
      `${this.name} cannot keep people's data apart, so only admins may use it.`,
      {
        hint: 'Ask the operator to attach a current Quarterdeck server in its place.',
      },
    );
  }

  refusalOf(tool: Pick<Tool, 'annotations'>, principal: Principal): AppError | undefined {
    return this.adminsOnly(principal) ?? this.missingScope(tool, principal);
  }

  /** Names the user in a request's `_meta`. Their token is never passed on. */
  metaFor(principal: Principal): Record<string, string> {
    return this.keepsPeopleApart ? { [ON_BEHALF_META]: onBehalfOf(principal) } : {};
  }
}
