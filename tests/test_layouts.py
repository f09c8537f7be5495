"""Tables as instruments and agencies write them. In each, y = 2x + 0.5 on six rows."""

from pathlib import Path

import pytest

import gdcli


def rows(pattern, xs=range(1, 7)):
    return "".join(pattern.format(x=x, y=2 * x + 0.5, i=i) + "\n" for i, x in enumerate(xs))


def fit(content, model="y = a*x+b", **options):
    Path("data").write_bytes(content.encode())
    return gdcli.fit("data", model, **options)


COMMAS, TABS, SPACED = rows("{x},{y}"), rows("{x}\t{y}"), rows("{x:6} {y:8}")
BESIDE = ["Record Length,6,Points", "Interval,1e-3,s", ",,", "Source,CH1,", "Offset,0.5,V", ",,"]

# The text, then the names of x and y.
EXPORTS = {
    "scope, settings above": (
        "Model,DS-200\nFirmware,1.08\n\nPoints,6\nScale,0.5\nUnits,V\n,\nTIME,CH1\n" + COMMAS,
        "TIME",
        "CH1",
    ),
    "a number among the names, under a setting": (
        "Gain:,10,,\n,t,v,450\n" + rows(",{x},{y},{i}"),
        "t",
        "v",
    ),
    "a number first among the names, over units": (
        ",450,t,v\n,,s,mV\n" + rows(",{i},{x},{y}"),
        "t",
        "v",
    ),
    "bars, with gaps at both ends of a row": (
        "id|t|v|note\n|1|2.5|\n" + rows("S{i}|{x}|{y}|ok", range(2, 7)),
        "t",
        "v",
    ),
    "bars, with empty outer columns": ("id|t|v|note\n" + rows("|{x}|{y}|"), "t", "v"),
    "Markdown, over a line with numbers": (
        "| t | v |\n" + rows("| {x} | {y} |") + "\nRun 12, plate 3\n",
        "t",
        "v",
    ),
    "a setting below, with gaps": ("id,t,v\n" + rows("S{i},{x},{y}") + "\nGain:,10,\n", "t", "v"),
    "scope, settings beside": (
        "".join(f"{a},{b}\n" for a, b in zip(BESIDE, COMMAS.split(), strict=True)),
        "x",
        "y",
    ),
    "scope, settings to the right": (
        "t,v,,Gain,10\n1,2.5,,Probe,x1\n2,4.5,,Offset,3\n" + rows("{x},{y}", range(3, 7)),
        "t",
        "v",
    ),
    "scope, settings in the header": (
        "X,CH1,Start,Increment,\nSequence,Volt,-6e-03,1e-05\n" + rows("{x},{y},"),
        "X",
        "CH1",
    ),
    "scope, numbered channels": ("x-axis,1\nsecond,Volt\n" + rows("{x:+e},{y:+e}"), "x-axis", "1"),
    "scope, units and a gap": (
        "Time;Channel A\n(ms);(V)\n\n" + rows("{x};{y}").replace(".", ","),
        "Time",
        "Channel A",
    ),
    "scope, segments": (
        "WR-64,41022,Waveform\nSegments,1,SegmentSize,6\nSegment,TrigTime,Since\n"
        "#1,03-Mar-2024 10:11:12,0\nTime,Ampl\n" + COMMAS,
        "Time",
        "Ampl",
    ),
    "analyzer, marked block": (
        "!CSV A.01\n!Date: Monday, March 04, 2024 10:00:01\n\nBEGIN CH1_DATA\n"
        f"Freq(Hz),S21(DB)\n{COMMAS}END\n",
        "Freq(Hz)",
        "S21(DB)",
    ),
    "acquisition, two headers": (
        "Measurement\t\nWriter_Version\t2\nDate\t2024/03/04\nTime\t10:11:12.5\n***End***\t\n\t\n"
        "Channels\t1\t\nSamples\t6\t\nX0\t0.0\t\nDelta_X\t1.0\t\n***End***\t\t\n"
        "X_Value\tVoltage\tComment\n" + TABS,
        "X_Value",
        "Voltage",
    ),
    "logger, four lines of heading": (
        '"TOA5","Mast","CR-1","1234","Std.32","CPU:mast","5150","Hourly"\n'
        '"STAMP","Wind","Power"\n"TS","m/s","W"\n"","Avg","Avg"\n'
        + rows('"2024-03-0{x} 10:00:00",{x},{y}').replace("2024", "on 2024"),
        "Wind",
        "Power",
    ),
    "spectrometer, markers": (
        "Data from run 3\n\nDate: Mon Mar 04 10:11:12 CET 2024\nIntegration Time (sec): 1.0E-1\n"
        f"Number of Pixels: 6\n>>>>>Begin Data<<<<<\n{TABS}>>>>>End Data<<<<<\n",
        "x",
        "y",
    ),
    "spectrometer, settings touch the rows": (
        "TITLE\tdye\nYUNITS\tABSORBANCE\nFIRSTX\t1\nNPOINTS\t6\n" + TABS,
        "x",
        "y",
    ),
    "spectrometer, settings on both sides": (
        f"TITLE,dye\nXUNITS,NANOMETERS\nNPOINTS,6\nXYDATA\n{COMMAS}\n[Comments]\nSample,dye\n"
        + "".join(
            f"Setting {name},{len(name)}\n"
            for name in ["a", "bb", "ccc", "d", "e", "f", "g", "h", "i"]
        ),
        "x",
        "y",
    ),
    "spectrometer, labelled comments": (
        "##TITLE=dye\n##FIRSTX=1\n##NPOINTS=6\n##XYPOINTS=(XY..XY)\n"
        + rows("{x}, {y}")
        + "##END=\n",
        "x",
        "y",
    ),
    "spectrometer, quoted": (
        '"dye - RawData"\n"Wavelength nm.","Abs."\n' + COMMAS,
        "Wavelength nm.",
        "Abs.",
    ),
    "spectrometer, settings right below": (
        f"nm,A\n{COMMAS}Slit,2\nSpeed,600\nLamp,D2\n",
        "nm",
        "A",
    ),
    "diffractometer": (
        "[Conditions]\nAnode,Cu\nScan range,1,6\nStep,1\nGenerator,40,30\n[Scan points]\n"
        "Angle, Intensity\n" + COMMAS,
        "Angle",
        "Intensity",
    ),
    "beamline": (
        "#F scan.dat\n#S 1 ascan th 1 6 5 1\n#P0 0 1.5 2\n#N 2\n#L Two Theta  Detector\n"
        + rows("{x} {y}"),
        "Two Theta",
        "Detector",
    ),
    "potentiostat": (
        "Mar. 4, 2024   10:11:12\nCyclic Voltammetry\n\nInit E (V) = 1\nSegment = 2\n\n"
        "Potential/V, Current/A\n\n" + rows("{x}, {y}"),
        "Potential/V",
        "Current/A",
    ),
    "indented table": (
        "TAG\tCV\nRATE\tQUANT\t100\tScan Rate\nCURVE\tTABLE\t6\n\tVf\tIm\n\tV\tA\n"
        + rows("\t{x}\t{y}"),
        "Vf",
        "Im",
    ),
    "plate reader": (
        "Software Version\t3.1\n\nPlate Number\tPlate 1\nDate\t3/4/2024\nTime\t10:11:12 AM\n\n"
        "Time\tA1\tA2\n"
        + rows("0:0{x}:00\t{x}\t{y}")
        + "\nResults\n\t1\t2\nA\t0.1\t0.2\tMax V\nB\t0.3\t0.4\tMax V\n",
        "A1",
        "A2",
    ),
    "plate reader, end mark": (
        "##BLOCKS= 1\nPlate:\tP1\t1.3\tKinetic\tFALSE\t6\nConc\tOD\t\n"
        + rows("{x}\t{y}\t")
        + "\n~End\nOriginal Filename: run; Date Last Saved: 3/4/2024\n",
        "Conc",
        "OD",
    ),
    "unknowns below the standards": (f"conc,od\n{COMMAS}\nU1,3.1\nU2,4.4\n", "conc", "od"),
    "certified values above": (
        "Dataset Name:  Line\nData          (lines 14 to 19)\n\nData:   1 Response  (y)\n"
        "        6 Observations\nModel:\n   y = a * (x) + b\n\n"
        "        Start 1   Start 2     Parameter   Standard Deviation\n"
        "  b1 =   1         3       2.0E+00  0.0E+00\n  b2 =   1         0.1     5.0E-01  0.0E+00\n"
        "Degrees of Freedom:     4\n\nData:   x       y\n" + rows("   {x}.0E0   {y}E0"),
        "x",
        "y",
    ),
    "station record": (
        "Hill Farm\nLocation: 4509E 2072N, Lat 51.7 Lon -1.2, 63 metres amsl\n"
        "Estimated data is marked with a * after the value.\n   rain   flow\n     mm   m3/s\n"
        "      1    2.5*\n" + rows("{x:7}{y:7}", range(2, 6)) + "      6   12.5  Provisional\n"
        "Site closed\n",
        "rain",
        "flow",
    ),
    "gauge with a row of formats": (
        "# Provisional data\n#\nagency\tstage\tflow\tcode\n5s\t14n\t14n\t10s\n"
        + rows("GS\t{x}\t{y}\tP"),
        "stage",
        "flow",
    ),
    "archive with pages": (
        "   Anomalies in 0.01 C   base: 1951-1980\n\nYear  Mean  Year\n"
        + rows("{x:4} {y:5} {x:5}", range(1, 4))
        + "\nYear  Mean  Year\n"
        + rows("{x:4} {y:5} {x:5}", range(4, 7))
        + "Year  Mean  Year\n\nDivide by 100 to get degrees.\nExample -- Table Value :  40\n",
        "Year",
        "Mean",
    ),
    "archive with a block comment": (
        "/* DATA DESCRIPTION:\nCitation:\tSurvey (2024): Core 7\nSize:\t12 data points\n*/\n"
        "Depth [m]\tAge [ka]\n" + TABS,
        "Depth [m]",
        "Age [ka]",
    ),
    "names in a comment, over a rule": (f"# run 4\n#  t   v\n# -------\n#\n{SPACED}", "t", "v"),
    "units in a second comment": (f"# depth  load\n# (m)  (kN)\n{SPACED}", "depth", "load"),
    "names with units": ("Time (s) Speed (m/s)\n" + SPACED, "Time (s)", "Speed (m/s)"),
    "names with spaces": (
        "Air temp   Fuel use\n--------   --------\n" + SPACED,
        "Air temp",
        "Fuel use",
    ),
    "labels with spaces": ("site      t   v\n" + rows("Mast {i}A   {x}   {y}"), "t", "v"),
    "words and digits in a label": (
        "when                 t   v\n" + rows("4 March, noon  {x}   {y}"),
        "t",
        "v",
    ),
    "named variables": ('TITLE = "run"\nVARIABLES = "r" "u"\n' + SPACED, "r", "u"),
    "a count of rows first": ("6\n" + SPACED, "x", "y"),
    "markdown": (
        "## Results\n\nTwo runs, 6 points.\n\n| **dose** | effect |\n|---:|:--|\n"
        + rows("| {x} | {y} |")
        + "\nSee table 2.\n",
        "dose",
        "effect",
    ),
    "database shell": (
        "+---+------+\n| n | cost |\n+---+------+\n"
        + rows("| {x} | {y:4} |")
        + "+---+------+\n6 rows in set (0.00 sec)\n",
        "n",
        "cost",
    ),
    "another shell": (" n | cost\n---+-----\n" + rows(" {x} | {y}") + "(6 rows)\n", "n", "cost"),
    "statistics office": (
        '"Table 3: Output, by year";;\n;;\nRegion;Staff;Output\n'
        + rows("North;{x};{y}").replace(".", ",")
        + '__________\n"Source: Survey, 2024";;\n(c) Office, 2024;;\n',
        "Staff",
        "Output",
    ),
    "a note right below": (f"t,v\n{COMMAS}Exported 2024-03-04 by unit 7\n", "t", "v"),
    "a time right below": (f"t,v\n{COMMAS}End time:,10:11:12\n", "t", "v"),
    "an open quote in the title": ('"5 inch pipe\nt,v\n' + COMMAS, "t", "v"),
    "a title that has as many cells": ("Calibration, March\n\n" + COMMAS, "x", "y"),
    "labels with colons": ("Sample:\tdye\nLamp:\tD2\n" + TABS, "x", "y"),
    "a marker of two words": (f"Gain: 3\nBEGIN DATA\n{SPACED}END DATA\n", "x", "y"),
    "settings under the header": (f"t,v\nUnits,V\nGain,10\nOffset,0\n\n{COMMAS}", "t", "v"),
    "a title on every page": (
        "Mast 5\nt v\n"
        + rows("{x} {y}", range(1, 4))
        + "\nMast 5\nt v\n"
        + rows("{x} {y}", (4, 5, 6)),
        "t",
        "v",
    ),
    "a labelled comment": ("# lines: 3\n# fields: site t v\n" + rows("MLO {x} {y}"), "t", "v"),
    "years with no heading": ("     t     v\n" + rows("19{i}0 {x} {y:5}"), "t", "v"),
    "years as names": (
        '"Source","Survey",\n\n"Land","1960","1961",\n' + rows('"L{i}","{x}","{y}",'),
        "1960",
        "1961",
    ),
    "settings for each channel": (
        "Units,V,V\nOffset,0,0\nScale,1,2\nLabel,,\nnote,CH1,CH2\n" + rows("ok,{x},{y}"),
        "CH1",
        "CH2",
    ),
    "well log": ("~Well\nSTRT.M 1.0 : start\n~A DEPT GR\n" + SPACED, "DEPT", "GR"),
    "short rule": ("|t|v|\n|-|-|\n" + rows("|{x}|{y}|"), "t", "v"),
    "names lined up with tabs": ("t\t\tv\n" + TABS, "t", "v"),
    "a wavelength as a name": ("t,450 nm\n" + COMMAS, "t", "450 nm"),
    "numbered footnotes": (f"t\tv\n{TABS}\n1\tFirst estimate\n2\tRevised\n", "t", "v"),
    "a table of peaks below": (f"Scan\n{COMMAS}\nPeaks\nNo,At,Height\n1,2,3\n2,4,5\n", "x", "y"),
    "printed by pandas": ("   t     v\n" + rows("{i}  {x}  {y:4}"), "t", "v"),
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_export(name, ending):
    text, x, y = EXPORTS[name]
    model = f"{{{y}}} = a*{{{x}}}+b"
    result = fit(text.replace("\n", ending), model)
    assert result.solution == pytest.approx({"a": 2, "b": 0.5})
    assert (result.rows_used, result.rows_dropped) == (6, 0)


NEED_A_MODEL = {
    "a number among the names, under a setting",
    "a number first among the names, over units",
    "plate reader",
    "scope, settings beside",
    "a title that has as many cells",
    "settings under the header",
    "a table of peaks below",
}


@pytest.mark.parametrize("name", [name for name in EXPORTS if name not in NEED_A_MODEL])
def test_export_with_no_model(name):
    text, x, y = EXPORTS[name]
    result = fit(text, None)
    assert list(result.solution.values()) == pytest.approx([0.5, 2])
    assert (list(result.columns.values()), result.rows_used) == ([y, x], 6)


def test_the_account_of_the_lines(cli):
    lines = ["Run 7", "Gain,10", "", "t,v", "s,mV", "1,2.5", "#2,9", "2,4.5", "t,v", "3,6.5", "End"]
    Path("run.csv").write_text("\n".join(lines))
    assert cli("fit run.csv --json").json["source"] == {
        "lines": [6, 10],
        "names_from": "header",
        "names_line": 4,
        "set_aside": [
            {"lines": [1, 2], "reason": "above the table"},
            {"lines": [5, 5], "reason": "units"},
            {"lines": [7, 7], "reason": "comment"},
            {"lines": [9, 9], "reason": "repeated header"},
            {"lines": [11, 11], "reason": "below the table"},
        ],
        "missing_codes": [],
        "encoding": "utf-8",
    }
    report = cli("fit run.csv").text
    assert "Lines: 6 to 10, names from line 4 Set aside: lines 1 to 2 (above the table)," in report


OTHER = "1,9\n2,7\n3,1\n"


@pytest.mark.parametrize(
    ("text", "cause", "way_out"),
    [
        (f"x,y\n{COMMAS}\nx,y,z\n1,2,3\n2,3,5\n", "line 1 and from line 9", {"skip": 0}),
        (f"x,y,z\n1,2,3\n2,3,5\n\nx,y\n{COMMAS}", "line 1 and from line 5", {"skip": 4}),
        (f"Run 1\nx,y\n{OTHER}\nRun 2\nx,y\n{COMMAS}", "--skip 1 or --skip 7", {"skip": 7}),
        (f"Run 1\nx,y\n{COMMAS}\nRun 2\nx,y\n{OTHER}", "--skip 1 or --skip 10", {"skip": 1}),
        (f"{OTHER}Lamp changed\n{COMMAS}", "line 5", {"skip": 4}),
        (f"1 6 0.5\n{SPACED}", "line 1 there are 3 cells", {"skip": 1}),
        (f"ERR,4.9\n{COMMAS}", "names or data", {"skip": 1}),
        (f"time,signal\n{COMMAS}", "from line 1; --columns", {"columns": "x,y"}),
        ("x,y\n" + rows("{x},{y},{i}"), "line 2 there are 3 cells", {"columns": ["x", "y", "n"]}),
        (f"x,y\n{COMMAS}7,failed\n", "--missing", {"missing": "failed"}),
        ("x~y\n" + rows("{x}~{y}"), "no rows", {"sep": "~"}),
    ],
)
def test_where_two_readings_are_plausible_an_option_settles_it(text, cause, way_out):
    with pytest.raises(gdcli.InputError, match=cause):
        fit(text)
    result = fit(text, **way_out)
    assert (result.solution, result.rows_used) == (pytest.approx({"a": 2, "b": 0.5}), 6)


@pytest.mark.parametrize(
    "text",
    [
        f"x,y\n{OTHER}paused\n{COMMAS}",
        f"x,y\n{OTHER}sensor,offline\n{COMMAS}",
        f"x,y\n{OTHER}\nSecond day\n7,1\n",
        f"x,y\n{COMMAS}7;14\n8;16\n",
        f"x,y\n{COMMAS}OVER,3\nOVER,4\n",
        "0,9\n1,7\n\nSamples\n" + rows("s{i},{x},{y}", range(12)),
        f"x,y\nblank,0.1\n{COMMAS}",
        f"x,y\n{COMMAS}seven,14.5\n",
        f"x y\n{rows('{x} {y}')}7\n8 16.5\n",
    ],
)
def test_lines_of_numbers_are_not_set_aside_on_a_guess(text):
    with pytest.raises(gdcli.InputError, match=r"line \d"):
        fit(text)


@pytest.mark.parametrize("order", [1, -1])
def test_the_names_in_the_model_choose_among_tables(order):
    text = "\n".join([f"x,y\n{COMMAS}", "peak,area\n" + OTHER * 90][::order])
    assert fit(text).solution == pytest.approx({"a": 2, "b": 0.5})


@pytest.mark.parametrize(
    ("top", "name"),
    [("# Time to failure\nhours", "hours"), ("Lamps\n\nms", "ms"), ("life\ns", "life")],
)
def test_a_lone_column_may_be_named_like_a_unit(top, name):
    found = fit(f"{top}\n3\n5\n7\n9\n", None, likelihood=f"-log(s)-{name}/s")
    assert found.solution == pytest.approx({"s": 6})


def test_a_setting_below_the_table_is_no_row():
    with pytest.raises(gdcli.InputError, match="line 9"):
        fit("id,x,y\n" + rows("S{i},{x},{y}") + "\nRange:,1,5\n")


def test_rows_above_a_repeated_header_are_never_set_aside():
    header = "x\ty\tz\tnote\n"
    with pytest.raises(gdcli.InputError, match="two tables"):
        fit(f"{header}1\t2.5\t0\t\n{header}2\t4.5\t0\tbad seal\n3\t6.5\t0\t\n")


def test_a_date_and_its_time_are_one_cell_under_one_name():
    result = fit("x y\n" + rows("2024-03-04 0{x}:00:00 {y}"))
    assert result.solution == pytest.approx({"a": 48, "b": 2.5})


def test_with_no_model_settings_beside_the_table_are_no_inputs():
    result = fit(EXPORTS["scope, settings beside"][0], None)
    assert result.solution == pytest.approx({"intercept": 0.5, "w_x4": 2})


def test_gaps_in_aligned_columns():
    text = "   x   z     y\n   1   7   2.5\n   2       4.5\n   3   7   6.5\n   4   7\n"
    result = fit(text)
    assert (result.solution, result.rows_dropped) == (pytest.approx({"a": 2, "b": 0.5}), 1)


@pytest.mark.parametrize(
    ("remark", "code"),
    [
        ("# Missing values are written as -99.99", "-99.990"),
        ("Missing: -999", "-999.0"),
        ("NODATA_value,-9999", "-9999"),
        ("# _FillValue = 1e+20", "1e20"),
        ("# Days with no data are given\n# as 999.9 in the table.", "999.9"),
        ("Gaps (missing, −1) are rare", "-1"),
    ],
)
@pytest.mark.parametrize("place", ["{0}\n\n{1}", "{1}\n{0}\n"])
def test_a_declared_code_is_missing(remark, code, place):
    result = fit(place.format(remark, f"x,y\n{COMMAS}7,{code}\n"))
    assert (result.solution, result.rows_dropped) == (pytest.approx({"a": 2, "b": 0.5}), 1)
    assert "as the file declares" in result.notes[0]


def test_a_count_of_gaps_is_no_code():
    assert fit(f"# 3 values missing, in 1-2 runs\n# Missing: 1\nx,y\n{COMMAS}").rows_used == 6
