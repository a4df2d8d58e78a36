import type { ReactNode } from 'react';
import { webAddress } from '../model/format.js';
import { hrefOf } from '../model/route.js';
import { OutsideLink } from './outside-link.js';

/** What a session is for. A todo, a rule or a web address becomes a link. */
export function Reference({ text }: { text: string }): ReactNode {
  const todo = /^todo:(\d+)$/.exec(text)?.[1];
  if (todo) return <a href={hrefOf('todos', [], { id: todo })}>{text}</a>;
  if (text.startsWith('rule:')) return <a href={hrefOf('rules')}>{text}</a>;
  return <OutsideLink href={webAddress(text)}>{text.replace(/^https:\/\//, '')}</OutsideLink>;
}
