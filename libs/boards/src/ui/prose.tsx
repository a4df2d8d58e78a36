import './prose.css';
import { memo } from 'react';
import { webAddress } from '../model/format.js';
import { OutsideLink } from './outside-link.js';
import Markdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';

/** An image would be fetched unasked, and its address can carry data away. So it becomes a link. */
const SAFE: Components = {
  a: ({ href, children }) => <OutsideLink href={webAddress(href)}>{children}</OutsideLink>,
  img: ({ src, alt }) => <OutsideLink href={webAddress(src)}>Image: {alt || 'untitled'}</OutsideLink>,
};

/** What a model or an agent wrote, as Markdown. Its HTML stays text. */
export const Prose = memo(({ text }: { text: string }) => (
  <div className="prose">
    <Markdown remarkPlugins={[remarkGfm]} components={SAFE}>
      {text}
    </Markdown>
  </div>
));
