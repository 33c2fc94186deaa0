"""What headers mean, in English, Chinese, French, Spanish and German.

Patterns are matched against a header's lower-case, unaccented words.
"""

import re

from comparand.reading.headers import Synonyms, words

_PRICE = r"price|\bprix|\bprecio|preis|价"
_PER_AREA = r"sq ?(uare)? ?(f|m)|\b(m2|ft2|sf|psf|qm|psm|ping)\b|unit area|平米|平方"
_PER = r"(/|\b(per|par|por|pro|of)\b|per(?=sq)|每)"
_ESTIMATE = (
    r"assess|apprais|estimat|\bavm\b|valuation|\bvalue\b|\bvaleur\b|\bvalor\b|wert\b|评估|估价"
    r"|\b(land|total|market|just|bldg|imp|improvement|taxable) ?val|\bav\b|\bemv\b"
    r"|\btax(es)?\b(?! (class|district|area|code|map|zone|lot))|taxamount|taxe fonciere|steuer"
)
_OTHER_SPACE = (
    r"\b(lot|land|plot|site|garage|basement|bsmt|pool|porch|deck|garden|terrain|terrace|balcony"
    r"|parcela|solar|vnr|above|price|per|code|name|assessment|tax|common)\b|lot\d|\d\d|grundst"
    r"|土地|占地|套内|/"
)

ROLES = {
    "unit_price": Synonyms(
        (
            "unit price,单价,house single price,ppsf,psf,ppsm,prix m2,precio m2,quadratmeterpreis,均价",
        ),
        hint=rf"({_PRICE}|[$€£]|元).*{_PER}.*({_PER_AREA})|(price|prix|precio|preis) ?(m2|sqm|psf)$",
        unless=r"\b(lot|land|list|asking)\b",
    ),
    "price": Synonyms(
        (
            "sale price,sales price,sold price,selling price,close price,closed price,closing price,"
            "price paid,purchase price,transaction price,resale price,sale amount,sale amt,"
            "consideration,成交价,成交总价,成交价格,valeur fonciere,prix de vente,precio de venta,"
            "kaufpreis,verkaufspreis",
            "price,total price,house price,home price,总价,房价,售价,价格,house total money,prix,precio,"
            "preis,last sale price",
            "list price,listing price,asking price,挂牌价,amount,importe",
        ),
        hint=_PRICE,
        unless=rf"{_ESTIMATE}|{_PER}|{_PER_AREA}|\b(log|ln|prev\w*|prior|unit|rent\w*|index)\b|park",
    ),
    "area": Synonyms(
        (
            "living area,gr liv area,sqft living,living sqft,living space,gla,gross living area,"
            "livable area,total livable area,total finished area,"
            "finished area,finished sqft,heated area,heated sqft,total living area,tla,sfla,"
            "建筑面积,house building area,surface habitable,surface reelle bati,wohnflache,"
            "wohnflaeche,superficie construida,constructed area",
            "area,floor area,total floor area,square feet,square footage,sqft,sq ft,square meters,"
            "square metres,sqm,m2,building area,building sqft,bldg sqft,gross square feet,tot sf,"
            "面积,surface,superficie,flache,flaeche,metros cuadrados",
            "size,house size,home size,total area,gross area,square,套内面积",
        ),
        hint=r"\b(living|floor|building|bldg|heated|finished|interior) (area|sq|sf|size)|面积",
        unless=_OTHER_SPACE,
    ),
    "date": Synonyms(
        (
            "sale date,sales date,sold date,date sold,date of sale,close date,closing date,sale dt,"
            "transaction date,date of transfer,transfer date,sold on,成交时间,成交日期,交易日期,"
            "trade time,date mutation,date de vente,fecha de venta,verkaufsdatum,kaufdatum",
            "date,sold,日期,fecha,datum,deed date,contract date,settlement date,last sale date",
            "list date,listing date,listed,挂牌时间,house list date,recording date,recorded date",
            "month,period,quarter,sale month,sale quarter",
        ),
        hint=r"\b(sale|sold|transaction|closing|transfer) (date|time)|\bdate (of )?(sale|sold)",
        unless=r"prev|prior|built|birth|updat",
    ),
    "year": Synonyms(
        (
            "year sold,yr sold,sale year,sale yr,sold year,year of sale,成交年份",
            "year,annee,ano,jahr,年份",
        )
    ),
    "month": Synonyms(
        (
            "month sold,mo sold,sale month,sold month,month of sale,成交月份",
            "month,mois,mes,monat,月份",
        )
    ),
    "day": Synonyms(("day sold,sale day,day of sale", "day,jour,dia,tag")),
    "latitude": Synonyms(
        ("latitude,lat,纬度,latitud,breitengrad,breite", "y,y coord,y coordinate,northing,point y"),
        hint=r"\blat(itude)?\b",
    ),
    "longitude": Synonyms(
        (
            "longitude,lon,long,lng,经度,longitud,langengrad,laengengrad,lange",
            "x,x coord,x coordinate,easting,point x",
        ),
        hint=r"\b(lon|lng|longitude)\b",
    ),
    "id": Synonyms(
        (
            "parcel id,parcel number,parcel no,parcel,parid,pin,pid,apn,property id,home id,"
            "house id,uprn,bbl,folio,account number,id parcelle,referencia catastral,asset id",
            "id,listing id,mls,mls number,loan id,loan number,loan no,reference,ref,编号,房源编号,identifiant",
        )
    ),
}

NOT_A_PARCEL_ID = Synonyms(hint=r"\b(loan|mortgage|listing|mls|application|case)\b|房源")
DEED = Synonyms(
    (
        "id mutation,deed,deed id,deed number,deed no,document number,doc number,doc no,"
        "instrument number,instrument no,sale id,transaction id,excise tax number,合同编号",
    )
)
VALIDITY = Synonyms(
    (
        "valid,valid sale,sale valid,is valid,validity,sale validity,qualified,qualified sale,"
        "qualification,sale qualification,arms length,arm s length,is arms length,"
        "arms length sale,nature mutation",
    )
)
PROPERTY_TYPE = Synonyms(
    (
        "property type,home type,type local,building class category,property class,property use,"
        "land use,use type,房屋用途,house usage,type de bien,tipo de inmueble,objektart",
        "type,use,building type,category,用途,tipo",
    )
)
VALUE = Synonyms(("value,assessed value,assessment,estimate,appraised value,market value,avm",))
RENT = Synonyms(hint=r"\brent(al)?\b|loyer|miete|alquiler|租金")
RUNNING_COST = Synonyms(hint=rf"{RENT.hint}|\b(fees?|hoa|dues|service charge)\b|hausgeld|物业费")
HEADER_UNITS = {
    "sqft": r"sq ?(uare)? ?f(ee|oo)?t\w*|\b(sf|ft2|ft 2)\b",
    "m2": r"\b(sq ?(uare)? ?m(et(er|re)s?)?|m2|m 2|qm)\b|平米|平方米",
    "acre": r"\bacre\w*",
    "ha": r"\b(ha|hectares?)$",
    "km": r"\b(km|kilomet(er|re)s)\b|公里",
    "mi": r"\b(mi|miles)$",
}
"""By their keys in `numbers.UNITS`."""
LOT = Synonyms(
    ("lot,land,plot,terrain,parcela,solar,acres,acreage,total area",),
    hint=r"\b(lot|land|plot|site) ?(area|size|sq|sf|m2|acre)|(sqft|sf|area|size) (of )?(lot|land)"
    r"|surface (du )?terrain|grundst\w*(flache|grosse)|土地面积|占地",
)
SIZE = Synonyms(
    hint=r"area|size|surface|superficie|flache|面积|\b(basement|bsmt|garage)$", unless="code"
)
ROOMS = Synonyms(
    hint=r"bed|bath|room|\brms|bdrm|\bpieces|chambre|zimmer|habitacion|dormitorio|\bbanos|卧室|室$"
)
DWELLINGS = Synonyms(
    ("units,buildings",),
    hint=r"(living|dwelling|res\w*|housing|n\w*( of)?) units|(number of|num) b\w*l\w*gs",
)
NUMBERED = Synonyms(hint=r"code|\b(id|no|nbr|number|nbhd|district|zone|ward|tract|class|type)$")
OCCUPANCY = Synonyms(hint=r"occup|possession|tenan|status")
LAST_TRADE = Synonyms(("上次交易,house last trade,last trade,previous sale date,prior sale date",))
INNER_AREA = Synonyms(("套内面积,house inner area",))
YEAR_BUILT = Synonyms(
    hint=r"(year|yr) ?(of )?(built|blt|constr)|(built|construction|build) ?(year|yr)|baujahr"
    r"|(annee|ano) (de )?constru|建成年|建筑年代|建造年"
)
BEDROOMS = Synonyms(("bedrooms,beds,bdrms,bds,br,bed,bedroom,num bedrooms,number of bedrooms",))
BATHROOMS = Synonyms(("bathrooms,baths,ba,bath,bathroom,num bathrooms,number of bathrooms",))
POSTCODE = Synonyms(("zip,zip code,zip or postal code,postcode,postal code",))
HOME_TYPE = Synonyms(("property type,prop type,home type",))
SAME_ATTRIBUTE = (BEDROOMS, BATHROOMS, YEAR_BUILT, LOT, POSTCODE, HOME_TYPE)
"""A homes file may call one of these otherwise than the sales did."""
ADDRESS = Synonyms(
    hint=r"addr|adresse|direccion|anschrift|地址|situs|\b(street|strasse|voie|calle)\b|\b[ps]aon\b"
    r"|\b(apartment|apt|unit|house|door) ?(number|no|nbr|#)$",
    unless=r"\b(zip|postcode|postal|city|town|type)\b",
)
TITLE = Synonyms(("title,标题,titre,titulo,titel,url,link",))
PERSON = Synonyms(
    hint=r"owner|seller|buyer|purchaser|grant(or|ee)|agent|broker|realtor|borrower|taxpayer|vendor"
    r"|\b(first|last|full|contact) ?name|surname|phone|e ?mail|proprietaire|vendeur|acheteur"
    r"|propietario|vendedor|comprador|eigentumer|kaufer|makler|业主|经纪人|姓名|电话",
    unless=r"occup|ownership|\btype\b",
)
CODE = Synonyms(
    hint=r"zip|post ?(al)? ?code|\b(code|codigo) (postal|commune|insee|departement)|\bplz\b"
    r"|postleitzahl|邮编|\b(tract|fips|geoid|ward|block|borough|nbhd)$"
    r"|^(neighbou?rhood|district|subdivision|municipality|town|zone|area) ?(code|id|no|number)?$"
)

LEFT_OUT = {
    "race, ethnicity, religion or the like": Synonyms(
        hint=r"\b(race|racial|ethnic\w*|religio\w*|hispanic|latino|asian|minority|caste|gender|sex"
        r"|nationality|disabilit\w*|marital|african|caucasian|muslim|jewish|christian|raza|etnia)\b"
        r"|\b(pct|percent|perc|share|prop|%|non) ?(of )?(white|black|hisp|asian|minority|foreign)"
        r"|\b(white|black) (pct|percent|share|pop\w*|%)|^(white|black)$|民族|宗教|种族|性别"
    ),
    "another price, or someone's estimate of it": Synonyms(
        hint=rf"{_ESTIMATE}|\b(price|prix|precio)\b|preis\b|价|(list|sale|sold|asking|unit)price"
        r"|\b(loan|mortgage) ?(amount|amt|balance)|\bltv\b|stamp duty|commission|down ?payment",
        unless=r"\b(area|district|zone|neighbou?rhood|class|code|use)$",
    ),
    "describes the sale, not the home": Synonyms(
        (
            "days on market,dom,cdom,sale type,sale condition,status,source,favorite,interested,"
            "deed type,financing,concessions,no disposition,numero disposition,record status,"
            "ppd category,成交周期,调价,带看,关注,followers",
        ),
        hint=r"days on|open house",
    ),
    "a reference number": Synonyms(
        ("no plan,no volume,numero volume,no voie,b/t/q,order,row,index,no,nr,序号",),
        hint=r"^lot( no| number)?$|^lot\d numero$|^\d(er|eme) lot$",
    ),
}

NOT_A_HOME = (
    r"parking|garage|vacant|^land$|\blots?/land|commercial|office|\bstores?\b|retail|warehouse|factor"
    r"|industri|facilit|hotel|asylum|rentals -|billing lot|tax class \d - other|storage|locker"
    r"|dépendance|dependance|terrain|bureau|garaje|trastero|oficina|stellplatz|gewerbe|grundstück"
    r"|车库|车位|商铺|写字楼|厂房|仓库"
)
LAND = r"\b(vacant|unimproved|terrain|grundstück)\b|^((bare|raw|residential|building) )?(lots?|land|plot)(/land)?$"
VACANT_LAND = r"(?i)^\W*(res\w*\W+)?(vacant|unimproved)\W+(res\w*\W+)?(land|lots?)\b[^.]{0,25}$"
"""So plain that it holds in a column of any name."""
A_HOME = (
    r"(?i)single.?fam|\bresiden|dwelling|house\b|\bcondo|apartment|\bflat\b|detached|\bsfr\b"
    r"|maison|appartement|wohnung|haus\b|vivienda|\bcasa\b|\bpiso\b|住宅"
)
NOT_ITS_USE = Synonyms(hint=r"zon|garage|parking|near|adjacent|condition|view")
HOME_WITH_EXTRAS = r"\b(with|avec|con|mit|incl)\b"
REJECTED_SALE = (
    r"^(0|u|n|no|false|invalid|unqualified|disqualified|rejected|echange|échange|expropriation"
    r"|adjudication)$|^(not|non)\b|terrain à bâtir"
)
TOTAL_ROW = (
    r"^((grand |sub ?)?totals?|sum|average|mean|median|summe|gesamt|totaux|合计|总计|小计)"
    r"( of .*| \(.*\))?:?$"
)

HEADERLESS_LAYOUTS = {
    # HM Land Registry's price paid data.
    r"\{[0-9A-F-]{36}\}\|\d+\|\d{4}-\d\d-\d\d[^|]*\|[^|]*\|[DSTFO]\|[YN]\|[FLU](\|[^|]*){9}": (
        "transaction id,price,date of transfer,postcode,property type,new build,tenure,paon,saon,"
        "street,locality,town,district,county,ppd category,record status"
    )
}


def unit_in(header: str) -> str | None:
    """The unit that a header names, unless it is that of a rate."""
    if re.search(_PER, words(header)):
        return None
    return next((u for u, sign in HEADER_UNITS.items() if re.search(sign, words(header))), None)


def without_unit(header: str) -> str:
    """'sqft_lot' and 'Lot size (m²)' both become 'lot'."""
    spare = "|".join([*HEADER_UNITS.values(), r"\b(in|size|area)\b", " "])
    return re.sub(spare, "", words(header))
