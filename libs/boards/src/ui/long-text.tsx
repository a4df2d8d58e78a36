import { type ReactNode, useEffect, useRef, useState } from 'react';

/** Text as it was typed. Of a long one the first lines show, with a button for the rest. */
export function LongText({ text }: { text: string }): ReactNode {
  const box = useRef<HTMLParagraphElement>(null);
  const [isCut, setCut] = useState(false);
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    const element = box.current!;
    const observer = new ResizeObserver(() => setCut(element.scrollHeight > element.clientHeight + 1));
    observer.observe(element);
    return () => observer.disconnect();
  }, [text]);
  return (
    <div>
      <p ref={box} className={isOpen ? 'as-typed' : 'as-typed first-lines'}>
        {text}
      </p>
      {(isCut || isOpen) && (
        <button className="small" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : 'Show all'}
        </button>
      )}
    </div>
  );
}
