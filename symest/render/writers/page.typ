// The page of a PDF, and how its chains of equations, results and tables are set.

#set document(date: none)
#set page(paper: "a4", margin: 2.2cm, numbering: "1")
#set text(font: "New Computer Modern", size: 10.5pt, top-edge: 0.7em)
#set par(leading: 0.7em, spacing: 0.95em)
#show heading: set block(above: 1.9em, below: 1em)
// A question, which is set off from its working.
#show heading.where(level: 3): it => block(
  width: 100%,
  above: 1.6em,
  below: 1em,
  inset: (x: 6pt, y: 6.5pt),
  fill: luma(94%),
  sticky: true,
  text(size: 10.5pt, weight: "regular", it.body),
)

// A tall formula in prose pushes the lines apart.
#show math.equation: set text(top-edge: "bounds", bottom-edge: "bounds")

#let faint = luma(30%)

// Words within a formula. The box keeps the spaces at their ends.
#let words(string) = math.class("normal", box(text(font: "New Computer Modern", string.replace(" ", "\u{a0}"))))

#let note(body) = text(size: 9pt, fill: faint, body)

// The notes that end a page take no room, so they run into the margin and never start a page of their own.
#let closing(body) = place(dy: 0.9em, body)

// What leads into the next block stays on its page.
#let lead(body) = block(sticky: true, body)

#let fitted(body, room) = {
  let width = measure(body).width
  if width > room { text(size: 1em * (room / width), body) } else { body }
}

// Each row is (left side, right side, reason). The reasons start in one column, but for those that have no room there.
#let chain(..rows) = pad(left: 1.2em, layout(size => {
  set text(top-edge: "bounds", bottom-edge: "bounds")
  set par(leading: 0.45em)
  let width(body) = measure(body).width
  let (thick, gap, narrowest) = (3pt, 18pt, 150pt)
  let margin = calc.max(..rows.pos().map(row => width(row.at(0))))
  let rows = rows.pos().map(((left, right, reason)) => {
    let right = fitted(right, size.width - margin - thick - 1pt)
    let needs = if reason == none { 0pt } else { width(note(reason)) + 1pt }
    (left: left, right: right, reason: reason, needs: needs, end: margin + thick + width(right) + gap)
  })
  let fits(row, start) = start + calc.min(row.needs, calc.max(narrowest, row.needs / 2.6)) <= size.width
  let beside = rows.filter(row => row.reason != none and fits(row, row.end))
  let starts = beside.map(row => row.end).filter(start => beside.all(row => fits(row, start)))
  let column = calc.max(0pt, ..starts)
  for row in rows {
    let formula = h(margin - width(row.left)) + box(row.left) + h(thick) + box(row.right)
    block(spacing: 0.85em, breakable: false, if row.reason == none {
      formula
    } else if fits(row, row.end) {
      let start = calc.max(calc.min(column, size.width - row.needs), row.end)
      par(hanging-indent: start, formula + h(start - row.end + gap) + note(row.reason))
    } else {
      formula
      block(above: 0.6em, width: 100%, inset: (left: 25%), align(right, note(row.reason)))
    })
  }
}))

// An answer or a verdict, which is parted between pages only if it is long.
#let result(body) = layout(size => block(
  width: 100%,
  inset: (left: 9pt, y: 5pt),
  stroke: (left: 1.5pt + luma(65%)),
  breakable: measure(body, width: size.width).height > 220pt,
  body,
))

#let listing(columns, headed, ..cells) = layout(size => {
  // Cells keep one baseline.
  show math.equation: set text(top-edge: 0.7em, bottom-edge: "baseline")
  let cells = cells.pos()
  let rule = 0.5pt + faint
  let is-list = not headed and columns == 2
  let body = table(
    columns: columns,
    align: (if is-list { left } else { center }) + horizon,
    stroke: none,
    inset: (x: 7pt, y: 4.5pt),
    ..if headed { (table.header(..cells.slice(0, columns), table.hline(stroke: rule)), ..cells.slice(columns)) },
    ..if not headed { (table.vline(x: 1, stroke: rule), ..cells) },
  )
  let is-long = measure(body, width: size.width).height > 300pt
  block(width: 100%, breakable: is-long, if is-list { pad(left: 0.6em, body) } else { align(center, body) })
})

#let picture(file, caption) = block(breakable: false, width: 100%, align(center, {
  image(file, height: 5.2cm, fit: "contain")
  note(caption)
}))
