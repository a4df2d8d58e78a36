import { AppError } from '@quarterdeck/base';
import { Fault } from './fault.js';

export type RpcValue = string | number | boolean | null | RpcValue[] | { [name: string]: RpcValue };

/** @limit Nesting of the daemon's reply. A deeper one is refused. */
const MAX_DEPTH = 64;
const ENTITY = /&(?:(amp|lt|gt|quot|apos)|#(\d{1,7})|#x([\da-fA-F]{1,6}));/g;
const NAMED: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/**
 * The value of an XML-RPC reply; a fault is thrown. It is no XML parser, on purpose: supervisord
 * sends control bytes that XML forbids, and a general parser takes longer than the daemon does.
 */
export function readReply(xml: string): RpcValue {
  return new Reader(xml).reply();
}

/** The fault that a value describes, if it is one. A multicall reports failures in this way. */
export function asFault(value: RpcValue): Fault | undefined {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  const { faultCode, faultString } = value;
  return typeof faultCode === 'number' && typeof faultString === 'string'
    ? new Fault(faultCode, faultString)
    : undefined;
}

export function unexpectedReply(cause?: string): AppError {
  return new AppError('upstream', `The reply is not one of supervisord's${cause ? `: ${cause}` : ''}.`, {
    hint: "Check that SUPERVISORD_URL is the address of supervisord's XML-RPC interface.",
  });
}

function unescape(text: string): string {
  if (!text.includes('&')) return text;
  return text.replace(ENTITY, (whole, name?: string, decimal?: string, hex?: string) => {
    if (name) return NAMED[name]!;
    const code = decimal ? Number(decimal) : parseInt(hex!, 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });
}

class Reader {
  private position = 0;

  constructor(private readonly xml: string) {}

  reply(): RpcValue {
    const first = this.tag();
    if ((first.startsWith('?') ? this.tag() : first) !== 'methodResponse') throw unexpectedReply();
    const kind = this.tag();
    if (kind === 'fault') throw asFault(this.value(this.tag(), 0)) ?? unexpectedReply();
    if (kind !== 'params') throw unexpectedReply();
    this.expect('param');
    const value = this.value(this.tag(), 0);
    for (const closing of ['/param', '/params', '/methodResponse']) this.expect(closing);
    return value;
  }

  private value(opening: string, depth: number): RpcValue {
    if (opening === 'value/') return '';
    if (opening !== 'value') throw unexpectedReply();
    if (depth > MAX_DEPTH) throw unexpectedReply(`it is nested more than ${MAX_DEPTH} levels deep`);
    const untyped = this.text();
    const type = this.tag();
    if (type === '/value') return untyped;
    const value = this.typed(type, depth);
    this.expect('/value');
    return value;
  }

  private typed(type: string, depth: number): RpcValue {
    switch (type) {
      case 'string':
        return this.content('/string');
      case 'int':
      case 'i4':
      case 'i8':
      case 'double': {
        const number = Number.parseFloat(this.content(`/${type}`));
        if (Number.isNaN(number)) throw unexpectedReply();
        return number;
      }
      case 'boolean':
        return this.content('/boolean') === '1';
      case 'struct':
        return this.struct(depth);
      case 'array':
        return this.array(depth);
      case 'string/':
        return '';
      case 'struct/':
        return {};
      case 'nil/':
        return null;
      default:
        throw unexpectedReply();
    }
  }

  private struct(depth: number): RpcValue {
    const members: Record<string, RpcValue> = {};
    for (let tag = this.tag(); tag !== '/struct'; tag = this.tag()) {
      if (tag !== 'member') throw unexpectedReply();
      this.expect('name');
      const name = this.content('/name');
      const value = this.value(this.tag(), depth + 1);
      if (name !== '__proto__') members[name] = value;
      this.expect('/member');
    }
    return members;
  }

  private array(depth: number): RpcValue {
    const items: RpcValue[] = [];
    const data = this.tag();
    if (data === 'data') {
      for (let tag = this.tag(); tag !== '/data'; tag = this.tag()) items.push(this.value(tag, depth + 1));
    } else if (data !== 'data/') throw unexpectedReply();
    this.expect('/array');
    return items;
  }

  private content(closing: string): string {
    const text = this.text();
    this.expect(closing);
    return text;
  }

  /** Everything up to the next tag. */
  private text(): string {
    for (let text = ''; ;) {
      const end = this.find('<', this.position);
      text += unescape(this.xml.slice(this.position, end));
      this.position = end;
      if (this.xml[end + 1] !== '!' || !this.xml.startsWith('<![CDATA[', end)) return text;
      const close = this.find(']]>', end);
      text += this.xml.slice(end + '<![CDATA['.length, close);
      this.position = close + ']]>'.length;
    }
  }

  /** Moves past the next tag, and gives what stands between its brackets. */
  private tag(): string {
    const start = this.find('<', this.position);
    const end = this.find('>', start);
    this.position = end + 1;
    return this.xml.slice(start + 1, end);
  }

  private expect(tag: string): void {
    if (this.tag() !== tag) throw unexpectedReply();
  }

  private find(needle: string, from: number): number {
    const index = this.xml.indexOf(needle, from);
    if (index === -1) throw unexpectedReply();
    return index;
  }
}
