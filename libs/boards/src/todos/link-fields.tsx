import { type ReactNode, useRef, useState } from 'react';
import type { Linkable } from './use-linkable.js';

interface Props<Value> extends Linkable {
  value: Value;
  onChange: (value: Value) => void;
}

/** The id tells equal titles apart, and is what the server's sentences name. */
const optionsOf = (ids: number[], titleOf: Linkable['titleOf']): ReactNode =>
  ids.map((id) => (
    <option key={id} value={id}>
      {titleOf(id)} ({id})
    </option>
  ));

export function ParentField({ value, onChange, choices, titleOf }: Props<number>): ReactNode {
  const ids = choices.map(({ id }) => id);
  return (
    <label className="wide">
      Sub-task of
      <select value={value} onChange={({ target }) => onChange(Number(target.value))}>
        <option value={0}>None</option>
        {optionsOf(value && !ids.includes(value) ? [value, ...ids] : ids, titleOf)}
      </select>
    </label>
  );
}

export function BlockersField({ value, onChange, choices, titleOf }: Props<number[]>): ReactNode {
  const select = useRef<HTMLSelectElement>(null);
  // A key changes a closed list at each press, so a choice made by keys stays in the list until it is left.
  const [browsed, setBrowsed] = useState(0);
  const isByKeys = useRef(false);
  const settled = value.filter((id) => id !== browsed);
  return (
    <div className="wide blockers">
      <label>
        Blocked by
        <select
          ref={select}
          value={browsed}
          onKeyDown={() => (isByKeys.current = true)}
          onPointerDown={() => (isByKeys.current = false)}
          onBlur={() => setBrowsed(0)}
          onChange={({ target }) => {
            const id = Number(target.value);
            setBrowsed(isByKeys.current ? id : 0);
            onChange(id ? [...settled, id] : settled);
          }}
        >
          <option value={0}>Choose a todo…</option>
          {optionsOf(
            choices.map(({ id }) => id).filter((id) => !settled.includes(id)),
            titleOf,
          )}
        </select>
      </label>
      {value.map((id) => (
        <button
          key={id}
          type="button"
          aria-label={`Remove the blocker ${titleOf(id)}`}
          onClick={() => {
            onChange(value.filter((other) => other !== id));
            select.current?.focus();
          }}
        >
          {titleOf(id)} ×
        </button>
      ))}
    </div>
  );
}
