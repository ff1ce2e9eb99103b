# Names that begin with an underscore are written in Rust, or are for this file alone.

def error(thrown): thrown | error;
def debug(messages): ([messages | debug] | empty), .;

# Choosing values
def select(keep): if keep then . else empty end;
def _is($wanted): select(type == $wanted);
def nulls: _is("null");
def booleans: _is("boolean");
def numbers: _is("number");
def strings: _is("string");
def arrays: _is("array");
def objects: _is("object");
def values: select(type != "null");
def iterables: arrays, objects;
def scalars: select(isempty(iterables));
def isfinite: if isinfinite then false else type == "number" end;
def finites: select(isfinite);
def normals: select(isnormal);
def abs: if . >= 0 then . else -. end;

# Generators
def range($end): _range(0; $end);
def range($start; $end): _range($start; $end);
def range($start; $end; $step):
  select($step != 0) | $start | while(if $step > 0 then . < $end else . > $end end; . + $step);
def repeat(f): _range(0; infinite) as $_ | f;
def recurse(step): while(true; step);
def recurse(step; keep): recurse(step | select(keep));
def recurse: recurse(.[]?);
def _count($count; $complaint): if $count < 0 then error($complaint) else $count end;
def limit($most; f):
  select(_count($most; "limit doesn't support negative count") > 0) | _window(0; $most; f);
def skip($count; f): _window(_count($count; "skip doesn't support negative count"); infinite; f);
def nth($index; f): _window(_count($index; "nth doesn't support negative indices"); 1; f);
def first(f): _window(0; 1; f);
def last(f): (reduce f as $output ([]; [$output]))[];
def isempty(f): [first(f)] == [];
def any(f; holds): isempty(f | select(holds)) | not;
def all(f; holds): isempty(f | select(holds | not));
def any(holds): any(.[]; holds);
def all(holds): all(.[]; holds);
def any: any(.[]; .);
def all: all(.[]; .);
def add(f): reduce f as $term (null; . + $term);

# Arrays and objects
def nth($index): .[$index];
def first: .[0];
def last: .[-1];
def map(f): [.[] | f];
def map_values(f): .[] |= f;
def in(container): . as $key | container | has($key);
def inside(whole): . as $part | whole | contains($part);
def from_entries:
  reduce .[] as $entry ({};
    . + ($entry | {(.key // .Key // .name // .Name): .[if has("value") then "value" else "Value" end]}));
def with_entries(f): [to_entries[] | f] | from_entries;
def sort_by(key): _sort_by(map([key]));
def group_by(key): _group_by(map([key]));
def unique_by(key): group_by(key) | map(.[0]);
def min_by(key): _min_by(map([key]));
def max_by(key): _max_by(map([key]));
def min: _min_by(.);
def max: _max_by(.);
def reverse: length as $length | [range($length) as $index | .[$length - 1 - $index]];
def flatten: _flatten(-1);
def flatten($depth): _flatten(_count($depth; "flatten depth must not be negative"));
def transpose: . as $rows | [range(map(length) | max // 0) | . as $column | $rows | map(.[$column])];
def combinations:
  if length > 0 then .[0][] as $head | .[1:] | [$head] + combinations else [] end;
def combinations(count): [range(count) as $_ | .] | combinations;
def indices($part):
  if [type, ($part | type)] == ["string", "string"] then _offsets($part)
  else .[if type == "array" then $part | arrays // [.] else $part end]
  end;
def index($part): indices($part)[0];
def rindex($part): indices($part)[-1:][0];
def walk(f):
  def visit: if type == "array" then map(visit) elif type == "object" then .[] |= visit end | f;
  visit;
def IN(candidates): any(candidates == .; .);
def IN(source; candidates): any(source == candidates; .);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def JOIN($index; rows; key): rows | [., $index[key]];
def JOIN($index; rows; key; f): JOIN($index; rows; key) | f;
def JOIN($index; key): [JOIN($index; .[]; key)];

# Paths
def del(f): delpaths([path(f)]);
def paths(keep): path(.. | select(keep)) | select(. != []);
def paths: paths(true);
def pick(f): . as $whole | reduce path(f) as $path (null; setpath($path; $whole | getpath($path)));
def tostream:
  def events($path):
    [keys_unsorted?[]] as $keys
    | if $keys == [] then [$path, .]
      else ($keys[] as $key | .[$key] | events($path + [$key])), [$path + $keys[-1:]]
      end;
  events([]);
def fromstream(events):
  foreach events as $event ({};
    if .done then {} end
    | if ($event | length) == 2
      then setpath(["value"] + $event[0]; $event[1]) | .done = ($event[0] | length) == 0
      else .done = ($event[0] | length) == 1
      end;
    select(.done).value);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

# Strings
def ltrimstr($prefix): if startswith($prefix) then .[($prefix | length):] else . end;
def rtrimstr($suffix): if endswith($suffix) then .[0:length - ($suffix | length)] else . end;
def trimstr($ends): ltrimstr($ends) | rtrimstr($ends);

# Regexes. One argument is the regex, or the regex and its flags in an array.
def _with_flags:
  if type == "string" then [.]
  elif type == "array" and . != [] then .
  else error("\(type) not a string or array")
  end;
def test(regex): (regex | _with_flags) as [$regex, $flags] | test($regex; $flags);
def match(regex; flags): _matches(regex; flags)[];
def match(regex): (regex | _with_flags) as [$regex, $flags] | match($regex; $flags);
def capture(regex; flags): _cut(regex; flags)[1][];
def capture(regex): (regex | _with_flags) as [$regex, $flags] | capture($regex; $flags);
def scan($regex; $flags):
  match($regex; "g" + $flags) | if .captures == [] then .string else .captures | map(.string) end;
def scan(regex): scan(regex; null);
def split($regex; $flags): _cut($regex; $flags + "g")[0];
def splits(regex; flags): split(regex; flags)[];
def splits(regex): splits(regex; null);
# The nth result is made of the nth replacement of each match.
def sub($regex; replacement; $flags):
  _cut($regex; $flags) as [$gaps, $captures]
  | ($captures | map([replacement])) as $choices
  | (range($choices | map(length) | max // 0) as $nth
     | add(range($choices | length) as $at | $choices[$at][$nth:$nth + 1][] | $gaps[$at] + .) + $gaps[-1])
    // .;
def sub(regex; replacement): sub(regex; replacement; "");
def gsub($regex; replacement; flags): sub($regex; replacement; flags + "g");
def gsub(regex; replacement): sub(regex; replacement; "g");

# Dates
def todateiso8601: strftime("%Y-%m-%dT%H:%M:%SZ");
def fromdateiso8601: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime;
def todate: todateiso8601;
def fromdate: fromdateiso8601;
